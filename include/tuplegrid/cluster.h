#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/duration.h"

namespace tuplegrid {

namespace net {
class Registry;
class MemberWatch;
}  // namespace net

/// The seeder group of a space that names none.
inline constexpr std::string_view default_group = "default";

struct EtcdOptions {
  /// "http://HOST:PORT[,…]", or the same with https. They are tried in turn.
  std::string urls;
  /// What signed etcd's certificate, if the system doesn't trust that.
  std::filesystem::path ca_file{};
  /// For an etcd that asks its clients for a certificate.
  std::filesystem::path certificate_file{};
  std::filesystem::path key_file{};
  /// For an etcd with authentication turned on.
  std::string user{};
  std::string password{};
};

/// Where a cluster keeps its members, its definitions and its partition tables. Cheap to copy.
class Coordination {
 public:
  /// Needs the library `tuplegrid::etcd`. Throws `invalid_argument`; it doesn't connect yet.
  static Coordination etcd(const EtcdOptions& options);

  /// For a cluster whose members are all in this process, and are given copies of this. What it
  /// holds ends with the last copy.
  static Coordination in_process();

  explicit Coordination(std::function<std::unique_ptr<net::Registry>()> open)
      : open_(std::move(open)) {}

  std::unique_ptr<net::Registry> open() const;

 private:
  std::function<std::unique_ptr<net::Registry>()> open_;
};

/// How a process becomes a member of a cluster.
struct ClusterOptions {
  Coordination coordination;
  /// Members with the same coordination and grid name form a cluster.
  std::string grid = "default";
  /// The groups that it seeds from the start. `Space::seed` adds one later.
  std::vector<std::string> seed{};
  /// The "HOST:PORT" by which others reach it, if that isn't the one that it listens on.
  std::string advertise{};
  /// Copies of a partition go to different hosts where they can. By default, the machine's name.
  std::string host{};
  /// How long a member that leaves waits while its partitions make no progress towards others.
  Duration leave_timeout = std::chrono::seconds(30);
};

struct MemberInfo {
  /// New at each start. A client's is its session id.
  std::uint64_t id = 0;
  /// A client has nothing but its id.
  bool is_client = false;
  std::string address{};
  std::string host{};
  /// The groups that it seeds.
  std::vector<std::string> groups{};
  bool is_leaving = false;
  /// How many partitions it leads, and how many it backs up, over all groups.
  std::size_t primaries = 0;
  std::size_t backups = 0;
};

struct GroupStatus {
  std::string name;
  /// How many backups each partition should have.
  unsigned backups = 0;
  std::size_t seeders = 0;
  /// Numbers of partitions, of 512.
  std::size_t without_backup = 0;
  std::size_t in_transfer = 0;
  std::size_t unavailable = 0;
};

/// The grid as one member sees it. Without a cluster there is one member and one group.
struct GridStatus {
  std::vector<MemberInfo> members;
  std::vector<GroupStatus> groups;
  /// Why that member can't use etcd at the moment, or empty.
  std::string trouble{};
};

enum class MemberEventKind : std::uint8_t {
  present,  ///< It was there at the start.
  synced,   ///< All who were have been told of. It has no member.
  join,
  leave,
};

struct MemberEvent {
  MemberEventKind kind = MemberEventKind::synced;
  MemberInfo member{};
};

/// Calls back, in order and on the grid's callback thread, until it is closed.
class [[nodiscard]] MemberListener {
 public:
  explicit MemberListener(std::shared_ptr<net::MemberWatch> watch);
  MemberListener(MemberListener&& other) noexcept = default;
  MemberListener& operator=(MemberListener&& other) noexcept;
  ~MemberListener();

  /// Once it returns, no callback starts, and none is running on another thread. Any thread.
  void close();

 private:
  std::shared_ptr<net::MemberWatch> watch_;
};

/// Writes a cluster's records into an etcd that has lost them. It needs the data folder of every
/// member, or a copy of each folder's file `cluster`, and the members must be stopped. Throws
/// `invalid_argument` if etcd has that grid, `damaged` or `unavailable`.
void rebuild_cluster(const Coordination& coordination, std::string_view grid,
                     const std::vector<std::filesystem::path>& folders);

}  // namespace tuplegrid
