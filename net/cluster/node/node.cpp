// How a node follows its topology, and when it opens the gate. serving.cpp has its requests.

#include "net/cluster/node/node.h"

namespace tuplegrid::net {

using engine::PartitionId;
using engine::PartitionSet;

// A backup whose client has hung must not hold the others back for long.
constexpr unsigned longest_pause_ticks = 50;

Node::Node(const Options& options, NodeHost& host, std::unique_ptr<Committer> journal)
    : context_{options.name, options.data, host,
               Route::even(options.shard_count)->legs[options.name.shard].partitions},
      history_bytes_(options.history_bytes),
      journal_(std::move(journal)) {}

void Node::attach(Shard& shard) {
  context_.shard = &shard;
  context_.store().keep_history(history_bytes_);
  if (!journal_) context_.ledger().do_without_folder();
  ballots_.open();
  shard.scheduler().after(ticking_, node_tick);
}

void Node::adopt(std::shared_ptr<const Topology> topology) {
  const std::shared_ptr<const Topology> before =
      std::exchange(context_.topology, std::move(topology));
  const Topology& now = *context_.topology;
  context_.table = &now.table(context_.name.group);
  context_.shard->set_grid(now.grid);
  if (now.members != before->members)
    context_.shard->sessions().roster().set_members(now.member_infos());
  const bool has_new_table = now.stamp() != before->stamp();
  if (has_new_table && leadership_.adopt()) {
    // What waits at the gate may tell of writes that the successor lacks.
    reception_.hang_up_on_all("another member has taken over some of its partitions");
    context_.ledger().gate().forget_all();
  }
  if (has_new_table) {
    lead(leadership_.leading());
    outflow_.arrange(leadership_.claimed());
  }
  if (now.catalog == before->catalog && !has_new_table) return;
  if (now.catalog != before->catalog) adopt_catalog();
  inflow_.arrange();
  if (has_new_table) reception_.announce_table();
  shift();
  commits_.repeat_all();
}

void Node::adopt_catalog() {
  std::map<engine::SpaceId, Catalog::SchemaPointer> wanted;
  for (const auto& [name, schema] : context_.topology->catalog->spaces()) {
    if (schema->definition().options.group == context_.name.group) wanted[schema->id()] = schema;
  }
  std::vector<engine::SpaceId> dropped;
  for (const auto& [id, space] : context_.store().spaces()) {
    if (id != engine::intents_space && !wanted.contains(id)) dropped.push_back(id);
  }
  // Intents point into definitions.
  intents_.suspend(context_.store().led());
  for (const engine::SpaceId id : dropped) context_.shard->drop(id);
  for (const auto& [id, schema] : wanted) {
    const engine::SpaceStore* const space = context_.store().find(id);
    if (space == nullptr || space->schema().version() < schema->version())
      context_.shard->define(schema);
  }
  intents_.restore(context_.store().led());
}

void Node::shift() {
  leadership_.advance();
  const bool gains = (leadership_.leading() & ~context_.store().led()).any();
  lead(leadership_.leading());
  if (leadership_.just_stopped().any()) {
    // The successor's versions must lie above every position that listeners were given here.
    mark(leadership_.just_stopped(), context_.store().version());
    outflow_.arrange(leadership_.claimed());
    outflow_.touch_all();
    leadership_.drain_with(context_.ledger().open_commit().ticket);
  }
  // A partition that has just come may have to go on at once.
  const engine::Time now = context_.host.steady_time();
  const engine::Time next = gains ? now : leadership_.wait_end();
  if (next != engine::never)
    context_.shard->scheduler().after(shifting_, std::max(next - now, no_wait));
  context_.ledger().open_commit();
  reception_.admit_waiting();
}

void Node::lead(const PartitionSet& partitions) {
  const PartitionSet lost = context_.store().led() & ~partitions;
  const PartitionSet gained = partitions & ~context_.store().led();
  if (lost.none() && gained.none()) return;
  intents_.suspend(lost);
  commits_.suspend(lost);
  context_.shard->lead(partitions, engine::version_of(context_.table->version_epoch, 0));
  if (gained.none()) return;
  // The claim goes before any new change, and all that the last primary left is committed with it.
  outflow_.arrange(leadership_.claimed());
  confirm_with_open_commit();
  intents_.restore(gained);
  commits_.restore(gained);
  context_.shard->end_orphans(session_lost());
  context_.shard->link_dead_letters(unrecorded_reason);
}

void Node::add_wishes(Wishes& wishes) {
  outflow_.add_wishes(wishes);
  wishes.drained |= leadership_.drained();
  wishes.has_failed_disk |= context_.ledger().write_failure() != nullptr;
  wishes.highest_version = std::max(wishes.highest_version, context_.store().highest_version());
}

void Node::stop() {
  has_stopped_ = true;
  ticking_.cancel();
  reception_.hang_up_on_all("it has stopped");
}

void Node::receive(std::string_view message) {
  if (has_stopped_) return;
  switch (engine::Reader(message).get<PeerMessage>()) {
    case PeerMessage::changes:
      return inflow_.receive(message);
    case PeerMessage::acknowledgement:
      outflow_.acknowledge(engine::Reader(message).get<Acknowledgement>());
      return open_gate();
    case PeerMessage::ballot:
      break;
    default:
      return;
  }
  const Ballot ballot = Ballot::decode(message);
  if (ballot.to.group != context_.name.group || !context_.store().leads(ballot.to.partition))
    return;
  if (ballot.kind == Ballot::Kind::prepare) return intents_.prepare(ballot);
  if (ballot.kind == Ballot::Kind::finish) {
    if (reception_.has_waiting()) context_.shard->scheduler().soon(admitting_);
    return intents_.finish(ballot);
  }
  commits_.receive(ballot);
  answer_pauses();
}

void Node::record_result(PartitionId partition, engine::Origin origin, std::uint16_t index,
                         std::string_view outcome) {
  if (origin.request == 0) return;
  if (!context_.shard->sessions().has(origin.session))
    return record_if_ended(partition, origin.session);
  context_.results.add(origin, {partition, index, outcome});
  outflow_.record_result(origin, {partition, index, outcome});
  unmarked_.set(partition);
}

// A successor must not go on with a session that has lost a lock, an entry or a result here.
void Node::record_if_ended(PartitionId partition, engine::SessionId session) {
  if (context_.results.has_ended(session)) outflow_.record_ended(partition, session);
}

void Node::on_session_end(engine::SessionId session, bool is_orderly) {
  context_.results.settle(session, UINT64_MAX, {});
  if (!is_orderly) context_.results.add_ended(session);
  pauses_.erase(session);
  reception_.on_session_end(session);
}

void Node::confirm_with_open_commit() {
  outflow_.touch_all();
  confirming_ = context_.ledger().open_commit().ticket;
}

Ticket Node::confirmation() {
  const engine::Time end = outflow_.lease_end();
  if (end == engine::never) return confirming_;
  const engine::Time now = context_.host.steady_time();
  if (now >= end) {
    confirm_with_open_commit();
  } else if (now >= std::max(end, renewed_at_ + read_lease) - read_lease / 2) {
    renewed_at_ = now;
    outflow_.touch_all();
  }
  return confirming_;
}

// Copies with equal positions must be equal, so a result or a lease that came with no change moves
// the position too.
void Node::mark_positions() {
  const PartitionSet unmarked =
      std::exchange(unmarked_, {}) & ~std::exchange(changed_, {}) & context_.store().led();
  if (unmarked.any()) mark(unmarked, context_.store().version() + 1);
}

void Node::mark(const PartitionSet& partitions, Version position) {
  engine::for_each_partition(partitions, [&](PartitionId partition) {
    const engine::Change change = engine::Change::to_position(partition, position);
    context_.ledger().adopt(change, false);
    outflow_.record(change);
  });
}

void Node::submit(Commit& commit) {
  submitted_ = commit.ticket;
  mark_positions();
  outflow_.seal(commit.ticket = submitted_);
  if (journal_ && (!commit.changes.empty() || commit.ends_checkpoint)) {
    unsynced_.push_back(commit.ticket);
    journal_->submit(commit);
  }
  open_gate();
}

void Node::on_synced(Ticket ticket) {
  while (!unsynced_.empty() && unsynced_.front() <= ticket) unsynced_.pop_front();
  open_gate();
}

void Node::open_gate() {
  const Ticket synced = unsynced_.empty() ? submitted_ : unsynced_.front() - 1;
  inflow_.acknowledge(synced);
  const Ticket committed = std::min(synced, outflow_.first_unsafe() - 1);
  if (committed <= context_.ledger().gate().committed()) return;
  context_.shard->open_gate(committed);
  if (leadership_.is_drained_by(committed)) context_.shard->scheduler().later(releasing_);
}

// The backups hear that the claim has shrunk before the table can say so, or they would take this
// node for deposed.
void Node::release_drained() {
  if (!leadership_.is_drained_by(context_.ledger().gate().committed())) return;
  leadership_.end_drain();
  outflow_.arrange(leadership_.claimed());
  context_.ledger().open_commit();
  context_.host.stir_agent();
}

void Node::tick() {
  context_.shard->scheduler().after(ticking_, node_tick);
  const Ticket committed = context_.ledger().gate().committed();
  const bool is_stuck =
      std::exchange(waited_for_, committed < submitted_ ? committed + 1 : 0) > committed;
  std::erase_if(pauses_, [](const auto& item) {
    return item.second.ticks >= longest_pause_ticks && item.second.request == 0;
  });
  for (auto& [session, pause] : pauses_) ++pause.ticks;

  outflow_.tick();
  inflow_.tick();
  intents_.tick();
  commits_.tick();
  answer_pauses();
  reception_.tick(is_stuck);
  open_gate();

  if (ticks_to_report_-- > 0) return;
  // The more listeners there are, the less often each hears how far it has come.
  constexpr std::size_t handles_a_tick = 2000;
  const bool has_news =
      std::exchange(reported_, context_.store().version()) != context_.store().version();
  const std::vector<Handle*> handles =
      has_news ? context_.shard->sessions().handles() : std::vector<Handle*>();
  for (Handle* handle : handles) handle->report_progress();
  ticks_to_report_ = handles.size() / handles_a_tick;
}

}  // namespace tuplegrid::net
