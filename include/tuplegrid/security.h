#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tuplegrid {

/// What a user may do with a space. `write` includes `read`, and `admin` both.
enum class Right : std::uint8_t {
  read,   ///< Get, query, listen, browse with GET, and see the definition.
  write,  ///< Put, update, take, lock, clear and redrive.
  admin,  ///< Create, alter and drop. On `*`, also `backup`, `shut_down`, `set_backups` and
          ///< `accept_loss`.
};

struct Grant {
  Right right = Right::read;
  /// A space's name, in which `*` stands for any text.
  std::string spaces;

  bool operator==(const Grant&) const = default;
};

struct User {
  std::string name;
  std::vector<Grant> grants{};

  /// Whether some grant gives at least this right on the space of that name.
  bool may(Right right, std::string_view space) const;
  bool operator==(const User&) const = default;
};

/// All that a client needs to trust a grid, and to be let in.
struct Credentials {
  std::string user;
  std::string secret;
  /// In PEM, the certificates of those who may vouch for a server. If empty, the system's.
  std::string authority{};

  /// Reads what `write` wrote. Throws `invalid_argument`.
  static Credentials read(const std::filesystem::path& file);

  /// Writes a file that only its owner can read. Throws `disk_failed`.
  void write(const std::filesystem::path& file) const;
};

/// The folder with a server's certificate, its key and its users. A running server follows changes
/// to the users within a second, and ends the sessions of those whose secret or rights changed.
/// Calls throw `invalid_argument` or `disk_failed`.
class SecurityFolder {
 public:
  explicit SecurityFolder(std::filesystem::path path) : path_(std::move(path)) {}

  /// Issues the certificate, for the host names and addresses by which clients reach any member.
  /// Makes the folder and its authority if they are missing. Users and their credentials stay good.
  /// A running server keeps its old certificate until it restarts.
  void certify(const std::vector<std::string>& hosts) const;

  /// Adds the user, or replaces its rights and its secret. The secret is random, and the folder
  /// keeps only its hash.
  Credentials set_user(const User& user) const;

  /// Replaces the rights of a user that exists, whose secret stays.
  void set_grants(const User& user) const;

  void remove_user(std::string_view name) const;

  /// By name.
  std::vector<User> users() const;

  const std::filesystem::path& path() const { return path_; }
  /// These three are in PEM, and may be replaced with those from another authority.
  std::filesystem::path certificate_file() const { return path_ / "certificate.pem"; }
  std::filesystem::path key_file() const { return path_ / "key.pem"; }
  std::filesystem::path authority_file() const { return path_ / "authority.pem"; }

 private:
  std::filesystem::path path_;
};

}  // namespace tuplegrid
