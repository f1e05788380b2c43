#include <fcntl.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "engine/journal/file.h"
#include "engine/value/validity.h"
#include "net/security/accounts.h"
#include "net/security/certificates.h"
#include "net/security/secrets.h"
#include "tuplegrid/text.h"

namespace tuplegrid {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view users_file = "users.json";
constexpr std::string_view member_secret_file = "member.secret";
constexpr std::string_view authority_key_file = "authority-key.pem";
constexpr std::array<std::string_view, 3> right_names{"read", "write", "admin"};
constexpr std::size_t longest_user_name = 64;

bool is_present(const fs::path& file) {
  std::error_code ignored;
  return exists(file, ignored);
}

std::string read_text(const fs::path& file) {
  constexpr std::uintmax_t most_bytes = 16 << 20;
  std::error_code error;
  const std::uintmax_t size = file_size(file, error);
  if (!error && size <= most_bytes) return engine::File(file, O_RDONLY).read(size);
  throw Error(
      ErrorCode::invalid_argument,
      fmt::format("can't read {}: {}", file.string(), error ? error.message() : "it is too large"));
}

/// Empty where the system's authorities vouch for the certificate.
std::string read_authority(const SecurityFolder& folder) {
  return is_present(folder.authority_file()) ? read_text(folder.authority_file()) : "";
}

/// No message of the parser quotes the text, which may hold a secret.
auto read_json(const fs::path& file, std::string_view what, const auto& read) {
  const std::string text = read_text(file);
  try {
    simdjson::dom::parser parser;
    return read(simdjson::dom::element(parser.parse(text)));
  } catch (const simdjson::simdjson_error& error) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} is not a file of {}: {}", file.string(), what, error.what()));
  }
}

std::string text_at(simdjson::dom::element object, std::string_view name) {
  return std::string(std::string_view(object[name]));
}

std::string json_of(std::string_view text) { return to_json(ValueView(text)); }

void write_accounts(const SecurityFolder& folder, const net::Accounts& accounts) {
  std::vector<std::string> lines;
  for (const auto& [name, account] : accounts) {
    std::vector<std::string> grants;
    for (const auto& [right, spaces] : account.user.grants) {
      grants.push_back(fmt::format(R"({{"right": "{}", "spaces": {}}})",
                                   right_names.at(std::to_underlying(right)), json_of(spaces)));
    }
    lines.push_back(fmt::format(R"(  {{"name": {}, "sha256": {}, "grants": [{}]}})", json_of(name),
                                json_of(account.secret_hash), fmt::join(grants, ", ")));
  }
  engine::replace_file(folder.path() / users_file,
                       fmt::format("[\n{}\n]\n", fmt::join(lines, ",\n")));
}

void check_user(const User& user) {
  // HTTP's Basic scheme ends a name at its first colon.
  const auto is_plain = [](char byte) { return byte > ' ' && byte <= '~' && byte != ':'; };
  if (user.name.empty() || user.name.size() > longest_user_name ||
      !std::ranges::all_of(user.name, is_plain)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a user's name has 1 to {} ASCII characters, with no space or colon",
                            longest_user_name));
  }
  for (const auto& [right, spaces] : user.grants) {
    if (spaces.empty() || right > Right::admin || !engine::is_utf8(spaces))
      throw Error(ErrorCode::invalid_argument, "a grant needs a right, and a name or a pattern");
  }
}

/// Two programs that change users at once must not undo each other.
void change_accounts(const SecurityFolder& folder, const auto& change) {
  net::read_accounts(folder);
  const engine::File lock(folder.path(), O_RDONLY);
  while (!lock.try_lock()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  net::Accounts accounts = net::read_accounts(folder);
  change(accounts);
  write_accounts(folder, accounts);
}

net::Accounts::iterator existing(net::Accounts& accounts, std::string_view name) {
  const auto found = accounts.find(name);
  if (found != accounts.end()) return found;
  throw Error(ErrorCode::invalid_argument, fmt::format("there is no user named {:?}", name));
}

}  // namespace

net::Accounts net::read_accounts(const SecurityFolder& folder) {
  return read_json(folder.path() / users_file, "users", [](simdjson::dom::element list) {
    Accounts accounts;
    for (const simdjson::dom::element item : simdjson::dom::array(list)) {
      User user{text_at(item, "name")};
      for (const simdjson::dom::element grant : simdjson::dom::array(item["grants"])) {
        const auto right = std::ranges::find(right_names, text_at(grant, "right"));
        user.grants.push_back(
            {static_cast<Right>(right - right_names.begin()), text_at(grant, "spaces")});
      }
      check_user(user);
      accounts[user.name] = {user, text_at(item, "sha256")};
    }
    return accounts;
  });
}

Credentials net::member_credentials(const SecurityFolder& folder) {
  const fs::path file = folder.path() / member_secret_file;
  const std::string secret = read_text(file);
  if (secret.size() == new_secret().size()) return {{}, secret, read_authority(folder)};
  throw Error(ErrorCode::invalid_argument, fmt::format("{} is damaged", file.string()));
}

Credentials Credentials::read(const fs::path& file) {
  return read_json(file, "credentials", [](simdjson::dom::element object) {
    const bool has_authority = object["authority"].error() == simdjson::SUCCESS;
    return Credentials{text_at(object, "user"), text_at(object, "secret"),
                       has_authority ? text_at(object, "authority") : ""};
  });
}

void Credentials::write(const fs::path& file) const {
  engine::replace_file(file, fmt::format("{{\"user\": {}, \"secret\": {}, \"authority\": {}}}\n",
                                         json_of(user), json_of(secret), json_of(authority)));
}

void SecurityFolder::certify(const std::vector<std::string>& hosts) const {
  const bool is_new = !is_present(authority_file()) && !is_present(certificate_file());
  const net::KeyPair authority =
      is_new ? net::make_authority()
             : net::KeyPair{read_text(authority_file()), read_text(path_ / authority_key_file)};
  const net::KeyPair own = net::make_certificate(authority, hosts);
  engine::make_private_folder(path_);
  if (!is_present(path_ / users_file)) write_accounts(*this, {});
  if (!is_present(path_ / member_secret_file))
    engine::replace_file(path_ / member_secret_file, net::new_secret());
  if (is_new) {
    engine::replace_file(path_ / authority_key_file, authority.key);
    engine::replace_file(authority_file(), authority.certificate);
  }
  engine::replace_file(key_file(), own.key);
  engine::replace_file(certificate_file(), own.certificate);
}

Credentials SecurityFolder::set_user(const User& user) const {
  check_user(user);
  Credentials credentials{user.name, net::new_secret(), read_authority(*this)};
  change_accounts(*this, [&](net::Accounts& accounts) {
    accounts[user.name] = {user, net::hash_of(credentials.secret)};
  });
  return credentials;
}

void SecurityFolder::set_grants(const User& user) const {
  check_user(user);
  change_accounts(
      *this, [&](net::Accounts& accounts) { existing(accounts, user.name)->second.user = user; });
}

void SecurityFolder::remove_user(std::string_view name) const {
  change_accounts(*this,
                  [&](net::Accounts& accounts) { accounts.erase(existing(accounts, name)); });
}

std::vector<User> SecurityFolder::users() const {
  std::vector<User> users;
  for (const auto& [name, account] : net::read_accounts(*this)) users.push_back(account.user);
  return users;
}

}  // namespace tuplegrid
