#include "net/member/server/node_driver.h"

#include "net/member/server/cluster_member.h"

namespace tuplegrid::net {
namespace {

constexpr std::chrono::milliseconds retry_pause(50);

}  // namespace

std::unique_ptr<Committer> NodeDriver::make_node(const Node::Options& options,
                                                 std::unique_ptr<Committer> journal) {
  auto node = std::make_unique<Node>(options, *this, std::move(journal));
  node_ = node.get();
  return node;
}

void NodeDriver::post(std::string_view message) {
  thread_.loop().post(
      [this, bytes = std::string(message)] { visit([&](Node& node) { node.receive(bytes); }); });
}

void NodeDriver::send(const NodeName& to, const std::string& address, std::string_view message) {
  if (has_stopped_) return;
  if (to.member == member_.id()) {
    if (NodeDriver* const other = member_.driver(to)) other->post(message);
    return;
  }
  Peer& peer = peers_[to];
  if (!peer.wire && system_time() >= peer.retry_at) connect(to, address);
  if (peer.wire) peer.wire->send({.verb = Verb::peer, .body = message});
}

void NodeDriver::connect(const NodeName& to, const std::string& address) {
  const engine::Time now = system_time();
  std::erase_if(peers_, [&](const auto& item) {
    return !item.second.wire && item.second.retry_at < now && item.first != to;
  });
  const auto on_open = [this, to](const Welcome&) {
    visit([&](Node&) { peers_[to].is_open = true; });
  };
  const auto on_lost = [this, to, address](const Error& why) {
    member_.on_lost(to.member, address, why);
    visit([&](Node&) {
      // If its process has died, the next try is refused, and nobody need wait for its lease.
      if (std::exchange(peers_[to], {.retry_at = system_time() + retry_pause}).is_open &&
          !has_stopped_)
        connect(to, address);
    });
  };
  peers_[to].wire =
      dial(thread_.loop(), address, member_.pass(),
           {.shard = to.shard, .group = to.group, .member = to.member}, {on_open, {}, on_lost});
}

void NodeDriver::stop() {
  visit([&](Node& node) {
    has_stopped_ = true;
    node.stop();
    for (auto& [name, peer] : std::exchange(peers_, {})) {
      if (peer.wire) peer.wire->close();
    }
  });
  thread_.loop().run([] {});
}

void NodeDriver::stir_agent() { member_.stir(); }

void NodeDriver::administer(engine::SessionId session, const Request& request) {
  member_.administer(
      request, [this, origin = engine::Origin{session, request.number}](const Answer& answer) {
        visit([&](Node& node) { node.answer(origin, answer); });
      });
}

}  // namespace tuplegrid::net
