#pragma once

#include <list>

#include "net/cluster/agent.h"
#include "net/cluster/node/node.h"
#include "net/protocol/bodies.h"
#include "tests/simulator/etcd.h"

namespace tuplegrid::simulator {

class Cluster;
class Member;

/// What is synced of one group.
struct Journal {
  net::DataId data = 0;
  std::deque<std::string> records{};
  engine::Epoch unused_epoch = 0;
};

struct Folder {
  std::optional<net::Topology> topology;
  std::map<std::string, Journal> journals;
};

/// What outlasts a member's process.
struct Machine {
  Site site = 0;
  std::string address{};
  net::ShardId shards = 1;
  std::vector<std::string> groups{};
  std::optional<Folder> folder{};
  Duration sync_time = 1ms;
  /// While there are any, nothing can be written.
  unsigned disk_faults = 0;
  /// Null while nothing runs there.
  std::unique_ptr<Member> member{};
  /// Otherwise its port refuses connections while nothing runs.
  bool has_lost_power = false;
  /// Nobody is to start it again.
  bool is_retired = false;
};

/// A client's connection, as a shard has it.
struct Connection final : net::ReplySink {
  Connection(const net::Hello& hello, net::ReplyHandler reply, Task lose)
      : on_reply(std::move(reply)), on_lost(std::move(lose)), line(*this, hello.generation) {}

  void deliver(const net::Reply& reply) override { on_reply(reply); }

  net::ReplyHandler on_reply;
  Task on_lost;
  net::Line line;
};

/// Drives one shard and its node.
class Driver final : engine::Clock, net::NodeHost {
 public:
  Driver(Member& member, net::Node::Options options, std::unique_ptr<engine::Store> store,
         std::unique_ptr<net::Committer> journal);
  ~Driver() override;

  const net::NodeName& name() const { return name_; }
  const engine::Store& store() const { return shard_->ledger().store(); }

  template <class Use>
  void visit(Use use) {
    use(*shard_, *node_);
    settle();
  }
  void receive(std::string_view message);
  void settle();

  void accept(const std::shared_ptr<Connection>& connection) { connections_.push_back(connection); }
  void close(const std::shared_ptr<Connection>& connection);

 private:
  Time now() const override;
  void send(const net::NodeName& to, const std::string& address, std::string_view message) override;
  Time steady_time() const override;
  void stir_agent() override;
  void administer(engine::SessionId session, const net::Request& request) override;

  Member& member_;
  net::NodeName name_;
  std::vector<std::shared_ptr<Connection>> connections_;
  net::Node* node_ = nullptr;
  std::unique_ptr<net::Shard> shard_;
  Time wakes_at_ = engine::never;
};

/// One group's shards in one process, and the commits that wait for its disk.
class Group {
 public:
  Group(Member& member, const std::string& name);

  net::DataId data() const { return data_; }
  const std::vector<std::unique_ptr<Driver>>& drivers() const { return drivers_; }

  void start_checkpoint();

  /// The record that was being written is there or not. Those behind it are lost.
  void crash();

 private:
  class Port;
  struct Submitted {
    net::ShardId shard;
    net::Ticket ticket;
    std::string changes;
    bool ends_checkpoint;
  };

  void begin_sync();
  void write_record();
  void end_sync();
  void outlast_failure();

  Member& member_;
  net::DataId data_;
  Journal* journal_ = nullptr;
  std::vector<Submitted> queue_;
  std::vector<Submitted> syncing_;
  bool has_failed_ = false;
  std::size_t copying_shards_ = 0;
  std::size_t records_before_checkpoint_ = 0;
  std::vector<std::unique_ptr<Driver>> drivers_;
};

/// One start of a member.
class Member final : net::AgentHost {
 public:
  Member(Cluster& cluster, Machine& machine);
  ~Member();

  net::MemberId id() const { return id_; }
  Process& process() const { return process_; }
  bool has_joined() const { return has_joined_; }
  bool is_leaving() const { return is_leaving_; }
  std::map<std::string, Group>& groups() { return groups_; }

  /// Null if it has no such shard.
  Driver* driver(const std::string& group, net::ShardId shard);

  void on_refused(net::MemberId member) { agent_->on_refused(member); }
  void leave();
  void jump_clock(Duration ahead);

 private:
  friend class Driver;
  friend class Group;

  void tick();
  void stir();
  void exit();

  void post(std::function<void()> task) override;
  Time steady_time() const override { return world_.now(); }
  void save(const net::Topology& topology) override;
  void adopt(const std::shared_ptr<const net::Topology>& topology) override;
  net::Wishes wishes(const std::string& group) override;
  void probe(const net::NodeName& node, const std::string& address) override;
  void log(std::string_view message) override;
  void fail(const Error& why) override;

  Cluster& cluster_;
  World& world_;
  Machine& machine_;
  Process& process_;
  net::MemberId id_;
  Duration clock_error_;
  bool has_joined_ = false;
  bool is_leaving_ = false;
  bool is_stirred_ = false;
  std::map<std::string, Group> groups_;
  std::unique_ptr<net::Registry> registry_;
  std::optional<net::Agent> agent_;
};

}  // namespace tuplegrid::simulator
