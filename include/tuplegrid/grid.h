#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tuplegrid/cluster.h"
#include "tuplegrid/definition.h"
#include "tuplegrid/security.h"
#include "tuplegrid/space.h"
#include "tuplegrid/transaction.h"

namespace tuplegrid {

namespace net {
class Client;
}

/// Takes messages that have no caller to go to. It may be called from any thread, and must not
/// call the grid. Where none is given, they go to standard error.
using Log = std::function<void(std::string_view message)>;

/// How a client behaves.
struct GridOptions {
  /// How long a write waits for a lock to end.
  Duration lock_wait = std::chrono::seconds(5);
  /// How long a client and a server may hear nothing of each other before the session ends.
  /// From 100 ms to an hour. Heartbeats and reconnects are automatic. A call waits this long for a
  /// lost connection to return, and then throws `unavailable` or `outcome_unknown`.
  Duration session_timeout = std::chrono::seconds(10);
  /// How long a waiting thread polls the network before it sleeps. Zero turns polling off.
  Duration poll = std::chrono::microseconds(50);
  Log log{};
  /// Is told, on the callback thread, that the session has ended with its locks and its ephemeral
  /// entries, and that the client goes on with a new one. By default that goes to the log.
  std::function<void()> on_session_lost{};
  /// For a server that has `security`. With these, `connect` speaks TLS and checks the server's
  /// name, and the session has that user's rights.
  std::optional<Credentials> credentials{};
};

/// How a process holds data.
struct MemberOptions {
  /// The number of shards, each with its own thread and its share of every space. 1 to 256.
  std::size_t threads = 1;
  /// What all listeners' buffers may hold together. Past it, the fullest gets `reset`. A
  /// cluster's member keeps a sixteenth as much again for each group, to resume listeners from.
  std::size_t listener_budget_bytes = std::size_t{1} << 30;
  /// What entries and indexes may take. At the limit, puts throw `full`. By default, three quarters
  /// of what the machine or the process's control group allows.
  std::optional<std::uint64_t> max_memory_bytes{};
  /// The largest tuple that may be written: 1 KiB to 512 MiB, and the same on all members.
  std::size_t max_tuple_bytes = default_max_tuple_bytes;
  /// How many browsers, listeners and queries one session may have open. Past this limit or
  /// that of a tuple, a call throws `too_large`.
  std::size_t max_subscriptions = 200'000;
  /// Is told how far the reading of a data folder has come, many times, and last with both equal.
  std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)> on_recovery{};
};

/// A session with a set of spaces. Thread-safe. Ending it ends its locks, browsers and listeners,
/// and calls through its other handles then throw `closed`. If the session is a user's, any call
/// throws `denied` where the user lacks the `Right`.
class Grid {
 public:
  /// A grid inside this process, which lasts while one of its sessions does.
  static Grid in_memory(const MemberOptions& member = {}, const GridOptions& options = {});

  /// The same with its data in a folder, which is made if it is missing. A write to a space that
  /// isn't volatile is acknowledged, and visible, only once it is synced. Throws `damaged`,
  /// `disk_failed`, or `unavailable` if the folder is in use.
  static Grid open(const std::filesystem::path& folder, const MemberOptions& member = {},
                   const GridOptions& options = {});

  /// A served grid, at the first of "HOST:PORT[,HOST:PORT…]" that answers. One member's address
  /// leads to all of a cluster. Throws `unavailable`, `unauthenticated`, or `too_large` if the
  /// server is at its limit of connections.
  static Grid connect(std::string_view addresses, const GridOptions& options = {});

  /// Makes this process a member of a cluster, on a free port of loopback, and gives a session that
  /// reaches its own partitions with no network hop. It leaves, in order, when its last session
  /// ends. Only a member with a folder can seed spaces that aren't volatile. For another address,
  /// `security` or `MemberOptions`, use a `Server`. Throws `unavailable` if etcd can't be used.
  static Grid join(const ClusterOptions& cluster,
                   const std::optional<std::filesystem::path>& folder = {},
                   const GridOptions& options = {});

  explicit Grid(std::shared_ptr<net::Client> client);
  Grid(Grid&& other) noexcept = default;
  Grid& operator=(Grid&& other) noexcept;
  ~Grid();

  /// Another client of the same grid, with a session and a callback thread of its own. It is the
  /// same user, whatever the options say.
  Grid new_session(const GridOptions& options = {}) const;

  /// Defines a space with fields as in SQL: "id INTEGER PRIMARY KEY, name TEXT NOT NULL". Without
  /// a primary key it is a bag. If it exists with another definition, throws `definition_conflict`.
  Space create(std::string_view name, std::string_view fields,
               const SpaceOptions& options = {}) const;
  Space create(const Definition& definition) const;

  /// An existing space. `space` throws `no_such_space` where `find` is empty.
  Space space(std::string_view name) const;
  std::optional<Space> find(std::string_view name) const;

  /// The spaces that have all of these labels, by name.
  std::vector<SpaceInfo> spaces(const Labels& labels = {}) const;

  /// Adds fields, and adds or drops indexes, while the space is in use.
  void alter(std::string_view name, const Alteration& alteration) const;

  /// Removes a space and its entries. Its browsers and listeners end with `no_such_space`.
  void drop(std::string_view name) const;

  /// Begins one, over any of this session's spaces.
  Transaction transaction(const TransactionOptions& options = {}) const;

  /// Moves matching dead letters back to their space, as new entries, and gives their number. The
  /// name is that of either space. A letter whose key has an entry again stays where it is.
  std::uint64_t redrive(std::string_view name, const Filter& filter = {}) const;

  /// Names this client in the grid. It changes when the session is lost.
  std::uint64_t session_id() const;

  /// The members, and how well each group's partitions are held.
  GridStatus status() const;

  /// The grid's `MemberOptions::max_tuple_bytes`.
  std::size_t max_tuple_bytes() const;

  /// Gives the members and clients that are there, `synced`, and then their joins and leaves.
  MemberListener listen_to_members(std::function<void(const MemberEvent&)> callback) const;

  /// Sets how many backups each partition of a cluster's group has: 0 to 7, and 1 until it is set.
  void set_backups(std::string_view group, unsigned backups) const;

  /// Gives up the group's partitions that have no copy on a running member, and gives their number.
  /// They serve again, empty or from what a member has left of an earlier copy.
  std::size_t accept_loss(std::string_view group) const;

  /// Writes every definition, and the entries of the spaces that aren't volatile, as of one
  /// instant, into a new file on this machine. Writers don't wait. Throws `invalid_argument` if
  /// the file exists.
  void backup(const std::filesystem::path& file) const;

  /// Asks the server to end, and waits until its connections do; its folder is free by then. Throws
  /// `invalid_argument` if nothing there listens for that.
  void shut_down() const;

  /// Ends the session, after the callbacks of batches under way have run.
  void close();

 private:
  std::shared_ptr<net::Client> client_;
};

struct RestoreOptions {
  /// Whether data that the folder has may be replaced. Otherwise that throws `invalid_argument`.
  bool replace = false;
};

/// Makes a data folder, of a new grid, from a backup. The folder must not be in use, and what it
/// held stays whole unless the backup has proved whole.
void restore(const std::filesystem::path& backup, const std::filesystem::path& folder,
             const RestoreOptions& options = {});

}  // namespace tuplegrid
