// How a router finds its nodes, and keeps its session open on each.

#include "net/cluster/router/router.h"

namespace tuplegrid::net {
namespace {

using State = Contact::State;

// A silent connection is given up after half the session's timeout, while there is still a session
// to resume.
constexpr unsigned beats_a_timeout = 8;

}  // namespace

Contact* Router::contact(const NodeName& node) {
  const auto found = contacts_.find(node);
  return found != contacts_.end() && found->second.state == State::up ? &found->second : nullptr;
}

Contact* Router::home(bool may_be_another) {
  if (Contact* const own = contact(home_); own != nullptr || !may_be_another) return own;
  const auto other =
      std::ranges::find(contacts_, State::up, [](const auto& item) { return item.second.state; });
  return other != contacts_.end() ? &other->second : nullptr;
}

Contact* Router::holder() {
  bool has_any = false;
  for (auto& [name, contact] : contacts_) {
    if (!routes_.topology().table(name.group).holders.contains(name.member)) continue;
    if (contact.state == State::up) return &contact;
    has_any |= contact.pause == no_wait;
  }
  // One that hasn't failed yet is worth waiting for.
  return has_any ? nullptr : home(true);
}

std::vector<Contact*> Router::open_contacts() {
  std::vector<Contact*> open;
  for (auto& [name, contact] : contacts_) {
    if (contact.state >= State::opening && !contact.is_scout()) open.push_back(&contact);
  }
  return open;
}

Duration Router::patience() const {
  return std::clamp<Duration>(timeout_ / 4, std::chrono::milliseconds(500),
                              std::chrono::seconds(2));
}

void Router::wake_by(engine::Time time) {
  if (time < wakes_at_) wires_.wake_at(wakes_at_ = time);
}

void Router::tick() {
  const engine::Time now = wires_.now();
  wakes_at_ = engine::never;
  if (contacts_.empty()) return;
  if (now >= next_beat_) {
    next_beat_ = now + timeout_ / beats_a_timeout;
    beat(true);
    give_up_stalled();
    keep_contacts();
  }
  wake_by(next_beat_);
  const bool needs_scouts = lacks_a_home();
  bool has_lost_some = false;
  for (auto& [name, contact] : contacts_) {
    if (contact.state == State::up ||
        (contact.state == State::down && (is_closing_ || (contact.is_scout() && !needs_scouts))))
      continue;
    if (now >= contact.due) {
      has_lost_some |= contact.state != State::down;
      contact.state == State::down ? dial(contact) : lose(contact, "it doesn't answer");
    }
    wake_by(contact.due);
  }
  has_lost_some ? advance_all() : finish_closing();
}

void Router::dial(Contact& contact) {
  contact.state = State::dialling;
  contact.due = wires_.now() + patience();
  contact.silent_beats = 0;
  by_wire_[contact.wire = ++last_wire_] = &contact;
  const ShardId shard = contact.is_scout() ? 0 : contact.name.shard;
  wires_.open(contact.wire, contact.address,
              {session_, shard, static_cast<std::uint32_t>(contact.wire), contact.name.group,
               contact.name.member});
}

void Router::on_open(WireId wire) {
  const auto found = by_wire_.find(wire);
  if (found == by_wire_.end() || is_closing_) return;
  Contact& contact = *found->second;
  contact.state = State::opening;
  if (contact.is_scout()) return send(contact, {.verb = Verb::topology, .number = topology_number});
  send(contact, {.verb = Verb::open_session, .number = opening_number, .timeout = timeout_});
}

void Router::on_lost(WireId wire, std::string_view why) {
  const auto found = by_wire_.find(wire);
  if (found == by_wire_.end()) return;
  const bool is_news = found->second->state >= State::opening || found->second->pause == no_wait;
  lose(*found->second, why);
  if (is_news) advance_all();
}

void Router::beat(bool counts_silence) {
  unsettled_bytes_ = 0;
  engine::Buffer unanswered;
  for (const auto& [number, entry] : errands_) {
    if (entry.errand->request().verb != Verb::listen) unanswered.put(number);
  }
  bool has_lost_some = false;
  for (auto& [name, contact] : contacts_) {
    if (contact.state != State::up) continue;
    if (counts_silence && contact.silent_beats++ >= beats_a_timeout / 2) {
      lose(contact, "it is silent");
      has_lost_some = true;
    } else {
      send(contact, {.verb = Verb::heartbeat,
                     .number = heartbeat_number,
                     .count = last_number_,
                     .body = unanswered.view()});
    }
  }
  if (has_lost_some) advance_all();
}

void Router::on_own_reply(Contact& from, const Reply& reply) {
  if (reply.failed()) return on_lost(from.wire, reply.body);
  if (reply.number == topology_number) return learn(from, reply);
  if (reply.count > routes_.topology().stamp() &&
      (asking_ == 0 || reply.count > wanted_stamp_ || reply.number == heartbeat_number)) {
    wanted_stamp_ = reply.count;
    asking_ = from.wire;
    send(from, {.verb = Verb::topology, .number = topology_number});
  }
  if (reply.number != opening_number) return;
  from.state = State::up;
  from.pause = {};
  has_had_a_home_ |= from.name == home_;
  advance_all();
}

void Router::learn(Contact& from, const Reply& reply) {
  if (asking_ == from.wire) asking_ = 0;
  Topology topology = Topology::decode(reply.body);
  const bool is_scout = from.is_scout();
  if (is_scout) {
    lose(from, {});
    if (lacks_a_home() && (home_.member == 0 || contacts_.at(home_).state == State::down)) {
      home_ = {from.name.group, reply.count, 0};
      contacts_.try_emplace(home_, Contact{home_, from.address});
    }
  }
  const Topology& known = routes_.topology();
  // Only where nobody else answers can another cluster take this one's place.
  const bool is_news = topology.grid == known.grid ? topology.stamp() > known.stamp()
                                                   : is_scout && home(true) == nullptr;
  if (is_news) adopt(std::move(topology));
  keep_contacts();
  wake_by(wires_.now());
  advance_all();
}

void Router::adopt(Topology topology) {
  const Topology& known = routes_.topology();
  bool has_ended = known.grid != 0 && topology.grid != known.grid;
  if (has_ended) catalog_revision_ = 0;
  std::vector<NodeName> deposed;
  for (const auto& [group, before] : known.tables) {
    const PartitionTable& after = topology.table(group);
    has_ended |= after.era != before->era && routes_.has_used(group);
    for (engine::PartitionId partition = 0; partition < engine::partition_count; ++partition) {
      const Placement& was = before->placements[partition];
      if (was.primary() != 0 && after.placements[partition].failover_epoch > was.epoch)
        deposed.push_back(before->node(group, was.primary(), partition));
    }
  }
  routes_.adopt(std::move(topology));
  if (has_ended && !is_closing_) renew_session();
  // It may not know, and would never answer.
  for (const NodeName& node : deposed) {
    if (const auto contact = contacts_.find(node); contact != contacts_.end())
      lose(contact->second, "another member has taken over from it");
  }
}

void Router::keep_contacts() {
  if (is_closing_) return;
  const Topology& topology = routes_.topology();
  for (auto next = contacts_.begin(); next != contacts_.end();) {
    const auto& [name, contact] = *next;
    // One that holds nothing any more may still be sending what a listener or a cursor had there.
    const bool is_wanted = contact.is_scout() || name == home_ || contact.state == State::up ||
                           topology.table(name.group).holders.contains(name.member);
    if (!is_wanted) lose(next->second, {});
    next = is_wanted ? std::next(next) : contacts_.erase(next);
  }
  for (const auto& [group, table] : topology.tables) {
    for (const auto& [member, holder] : table->holders) {
      for (NodeName name{group, member}; name.shard < holder.shards; ++name.shard)
        contacts_.try_emplace(name, Contact{name, holder.address});
    }
  }
}

}  // namespace tuplegrid::net
