#pragma once

#include <map>

#include "net/cluster/node/node.h"
#include "net/member/shard_thread.h"
#include "net/member/wire/dial.h"

namespace tuplegrid::net {

class ClusterMember;

/// Gives a node real time, and connections to the other nodes, on its shard's loop.
class NodeDriver final : public NodeHost {
 public:
  NodeDriver(ClusterMember& member, ShardThread& thread) : member_(member), thread_(thread) {}

  std::unique_ptr<Committer> make_node(const Node::Options& options,
                                       std::unique_ptr<Committer> journal);

  /// Calls `use` with the node, unless its shard has stopped. Any thread that isn't in a shard.
  template <class Use>
  void visit(Use use) {
    if (const ShardThread::Visit shard = thread_.enter()) use(*node_);
  }

  /// Hands the node a message from this process. Any thread.
  void post(std::string_view message);

  /// Stops the node, and ends its connections.
  void stop();

  void send(const NodeName& to, const std::string& address, std::string_view message) override;

 private:
  struct Peer {
    std::shared_ptr<Wire> wire{};
    bool is_open = false;
    engine::Time retry_at{};
  };

  engine::Time steady_time() const override { return system_time(); }
  void stir_agent() override;
  void administer(engine::SessionId session, const Request& request) override;
  void connect(const NodeName& to, const std::string& address);

  ClusterMember& member_;
  ShardThread& thread_;
  Node* node_ = nullptr;
  /// These are used within the shard.
  std::map<NodeName, Peer> peers_;
  bool has_stopped_ = false;
};

}  // namespace tuplegrid::net
