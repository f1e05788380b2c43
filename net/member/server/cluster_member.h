#pragma once

#include <map>

#include "net/cluster/agent.h"
#include "net/member/server/connections.h"
#include "net/member/server/node_driver.h"
#include "tuplegrid/server.h"

namespace tuplegrid::net {

/// A process's part in a cluster: shards for each group that it seeds, and its agent on a thread of
/// its own. It has shards for the default group in any case, since clients begin with those.
class ClusterMember final : AgentHost {
 public:
  /// Opens the data folder. `address` is where others reach it.
  ClusterMember(const ServerOptions& options, const ClusterOptions& cluster, std::string address,
                Pass pass);
  ~ClusterMember();

  MemberId id() const { return self_.id; }
  const std::string& address() const { return self_.address; }
  const Pass& pass() const { return pass_; }
  std::size_t max_tuple_bytes() const { return options_.member.max_tuple_bytes; }
  std::size_t shard_count() const { return self_.shards; }

  /// The group's shards, or null. The pointer only keeps them safe to call.
  std::shared_ptr<Member> shards(std::string_view group) const;
  std::vector<std::shared_ptr<Member>> all_shards() const;
  NodeDriver* driver(const NodeName& node) const;

  /// See `Lobby::Directory`.
  std::shared_ptr<Connections> connections(const Hello& hello) const;

  /// These wait until it has its place in the plans, and throw what keeps it from that.
  void join();
  void seed(const std::string& group);
  bool seeds(std::string_view group) const;

  /// Hands its partitions over, and waits for that.
  void leave();

  /// Ends all that it runs, and frees its folder. Gives its clients' sockets.
  std::vector<Socket> stop();

  // For its nodes, from any thread.
  void stir();
  void on_lost(MemberId member, const std::string& address, const Error& why);
  void administer(const Request& request, std::function<void(const Answer&)> done);

 private:
  struct Group {
    std::shared_ptr<Member> member;
    std::vector<std::unique_ptr<NodeDriver>> drivers;
    std::shared_ptr<Member> running;
    std::shared_ptr<Connections> connections;
    bool is_seeded = false;
  };

  Group& open_group(const std::string& name);
  void share_out(const std::filesystem::path& folder, const Catalog& spaces);
  Group* find(std::string_view name) const;
  std::vector<Group*> groups() const;
  void await(const std::function<void(Agent::Done)>& begin);
  void tick();

  void post(std::function<void()> task) override { loop_.post(std::move(task)); }
  engine::Time steady_time() const override { return system_time(); }
  void save(const Topology& topology) override;
  void adopt(const std::shared_ptr<const Topology>& topology) override;
  Wishes wishes(const std::string& group) override;
  void probe(const NodeName& node, const std::string& address) override;
  void log(std::string_view message) override;
  void fail(const Error& why) override;

  ServerOptions options_;
  ClusterOptions cluster_;
  Pass pass_;
  MemberRecord self_;
  std::shared_ptr<MemoryBudget> memory_ = std::make_shared<MemoryBudget>();
  EventLoop loop_{no_wait};
  std::atomic<bool> is_stirred_ = false;
  /// The last member whose refusal went to the log.
  std::atomic<MemberId> stranger_ = 0;

  /// Orders `seed`, `leave` and `stop`.
  std::mutex life_mutex_;
  bool has_stopped_ = false;
  mutable std::mutex groups_mutex_;
  std::map<std::string, std::unique_ptr<Group>, std::less<>> groups_;

  std::unique_ptr<Registry> registry_;
  std::optional<Agent> agent_;
};

}  // namespace tuplegrid::net
