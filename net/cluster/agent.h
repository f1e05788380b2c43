#pragma once

#include <functional>
#include <list>
#include <set>

#include "net/cluster/reconcile.h"
#include "net/cluster/records.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// What drives an agent. All but `post` are called on the agent's one thread.
class AgentHost {
 public:
  /// Runs the task on that thread, later. Any thread.
  virtual void post(std::function<void()> task) = 0;
  virtual engine::Time steady_time() const = 0;

  /// Stores the topology in the member's folder, if it has one. Throws `disk_failed`.
  virtual void save(const Topology& topology) = 0;

  /// Gives it to each of the member's nodes, before it returns.
  virtual void adopt(const std::shared_ptr<const Topology>& topology) = 0;
  virtual Wishes wishes(const std::string& group) = 0;

  /// Tries to reach the node, and tells `Agent::on_refused` if that is what happens.
  virtual void probe(const NodeName& node, const std::string& address) = 0;

  virtual void log(std::string_view message) = 0;

  /// The member must stop serving, since etcd no longer has the cluster that it is part of.
  virtual void fail(const Error& why) = 0;

 protected:
  ~AgentHost() = default;
};

/// A member's one voice in etcd. It goes round and round: read everything, hand it to the nodes,
/// and swap in one change that follows from it. A swap whose outcome is unknown needs no care,
/// since the next round finds it done or wants it again. It has no thread or clock.
class Agent {
 public:
  struct Options {
    std::string grid_name;
    MemberRecord self;
    /// What the folder has kept of the cluster, if it has been part of one.
    std::optional<Topology> saved{};
    /// Otherwise, what it brings: the spaces of a single server, and the id of their data.
    Catalog own_spaces{};
    DataId own_data = 0;
  };
  using Done = std::function<void(const std::optional<Error>&)>;

  /// The registry must end before the agent does, and the host run no task after that.
  Agent(Options options, Registry& registry, AgentHost& host);

  /// Calls `done` once the member is registered and has its place in the plans, or can't join.
  void start(Done done);

  static constexpr std::chrono::milliseconds tick_length{250};
  void tick();

  /// Begins another round soon.
  void stir();
  void on_refused(MemberId member);

  /// The member must have nodes for the group by now. `done` is as for `start`.
  void seed(const std::string& group, DataId data, Done done);

  /// Calls `done` once others hold all that the member did, or there is nobody to, or nothing has
  /// moved for so long.
  void leave(Duration patience, std::function<void()> done);

  /// Takes `create`, `alter`, `drop`, `lookup`, `status`, `set_backups` and `accept_loss`. The
  /// answer to a change of the catalog has the catalog's revision as its body.
  void administer(const Request& request, std::function<void(const Answer&)> done);

 private:
  struct Errand {
    Verb verb;
    std::string body;
    std::uint64_t count;
    std::function<void(const Answer&)> done;
    /// Set once it is done, and answered after the next read.
    std::optional<Answer> answer{};
  };
  struct Seeding {
    /// Empty for all of them.
    std::string group;
    Done done;
  };
  struct Leaving {
    Duration patience;
    std::function<void()> done;
    std::size_t held = SIZE_MAX;
    engine::Time progress_at{};
  };

  void keep_alive();
  void begin_round();
  void end_round();
  void on_read(const Registry::Records& records);
  void on_trouble(const Error& error);
  void stop(const Error& why);
  bool adopt();
  bool is_registered() const;
  bool awaits_its_twin();
  bool write_next();
  void write(std::vector<Registry::Swap::Write> writes,
             std::function<void(bool, const Registry::Failure&)> then = {});
  void found();
  bool write_table(const std::string& group, PartitionTable table, bool is_forced,
                   std::function<void(bool, const Registry::Failure&)> then = {});
  void answer_seedings();
  void look_at_leave();
  Outlook outlook(const std::string& group) const;

  bool run_errand(Errand& errand);
  bool amend_catalog(Errand& errand);
  bool amend_table(Errand& errand);
  std::function<void(bool, const Registry::Failure&)> conclusion(Errand& errand, Answer answer);
  void answer_errands(const std::optional<Error>& trouble);
  GridStatus status() const;

  Options options_;
  MemberRecord& self_ = options_.self;
  Registry& registry_;
  AgentHost& host_;
  ClusterRecords records_{options_.grid_name};
  /// What the nodes have. Null until the first read.
  std::shared_ptr<const Topology> topology_;

  bool is_in_round_ = false;
  bool is_stirred_ = false;
  bool is_renewing_ = false;
  bool has_lease_ = false;
  bool has_failed_disk_ = false;
  bool was_registered_ = false;
  bool has_stopped_ = false;
  unsigned ticks_ = 0;
  /// For how many ticks it has been registered, with etcd in reach.
  unsigned settled_ticks_ = 0;
  std::optional<Error> trouble_;
  std::set<MemberId> refusing_;
  std::map<MemberId, unsigned> refused_at_;

  std::list<Errand> errands_;
  /// Those that came before the present round's read began.
  std::size_t ripe_errands_ = 0;
  std::vector<Seeding> seedings_;
  std::optional<Leaving> leaving_;
};

}  // namespace tuplegrid::net
