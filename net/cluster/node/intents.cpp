#include "net/cluster/node/intents.h"

namespace tuplegrid::net {
namespace {

BallotBox::Key key_of(const Ballot& ballot) {
  return {BallotBox::Role::participant, ballot.to.partition, ballot.attempt};
}

// It is decided, so it goes ahead even where others have locked what it meant to evict.
void evict_for(const Participant& participant) {
  std::vector<Participant::Growth> growths;
  participant.add_growths(growths);
  std::erase_if(growths,
                [](const auto& growth) { return growth.space->options().evict == Eviction::none; });
  try {
    Participant::make_room(std::move(growths));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

void Intents::prepare(const Ballot& ballot) {
  if (ballot.catalog_revision > node_.topology->catalog->revision()) return node_.host.stir_agent();
  const engine::PartitionId partition = ballot.to.partition;
  for (auto at = intents_.lower_bound({partition, 0});
       at != intents_.end() && at->first.first == partition; ++at) {
    const Ballot& other = at->second.ballot;
    if (other.attempt == ballot.attempt) return vote(at->second);
    // An earlier attempt is in the way of this one, until its coordinator's successor disowns it.
    if (other.origin.session == ballot.origin.session &&
        other.origin.request == ballot.origin.request)
      return box_.send(other.answer(Ballot::Kind::inquire));
  }
  const auto place =
      intents_.try_emplace({partition, ballot.attempt}, Intent{ballot, ++count_}).first;
  Intent& intent = place->second;
  try {
    node_.shard->require_writable();
    Participant& participant = intent.participant.emplace(
        node_.shard->participant(ballot.origin, read_steps(intent.ballot.text), false));
    if (participant.awaits_a_reader()) {
      intents_.erase(place);
      return void(deferred_.insert_or_assign({partition, ballot.attempt}, ballot));
    }
    participant.prepare();
    intent.room = participant.check_room();
    intent.version = box_.store(key_of(ballot), ballot.encode());
    participant.pin();
    vote(intent);
  } catch (const Error& error) {
    intents_.erase(place);
    Ballot refusal = ballot.answer(Ballot::Kind::vote);
    refusal.error = error.code();
    refusal.text = error.what();
    box_.send(refusal);
  }
}

void Intents::vote(const Intent& intent) {
  Participant::Reach reach;
  intent.participant.value().add_reach(reach);
  Ballot vote = intent.ballot.answer(Ballot::Kind::vote);
  vote.intent = intent.version;
  vote.removes_durable = reach.removes_durable;
  vote.puts_volatile = reach.puts_volatile;
  vote.freed_bytes = intent.room.freed_bytes;
  vote.lacking_bytes = intent.room.lacking_bytes;
  vote.text = intent.room.shortage;
  box_.send(vote);
}

void Intents::finish(const Ballot& ballot) {
  if (node_.ledger().write_failure() != nullptr) return;
  if (const auto found = intents_.extract({ballot.to.partition, ballot.attempt})) {
    Participant& participant = found.mapped().participant.value();
    participant.unpin();
    participant.unlock();
    if (ballot.intent == found.mapped().version) evict_for(participant), participant.commit();
    box_.remove(key_of(ballot));
    participant.move_spent();
    participant.wake();
    if (participant.leaves_orphans(node_.shard->sessions()))
      node_.shard->end_orphans(session_lost());
  }
  box_.send(ballot.answer(Ballot::Kind::done));
  deferred_.erase({ballot.to.partition, ballot.attempt});
  for (const auto& [key, deferred] : std::exchange(deferred_, {})) prepare(deferred);
}

bool Intents::is_open_on(engine::SpaceId space, std::uint64_t count) const {
  const auto writes = [&](const Step& step) {
    return step.space == space && step.operation.code != OperationCode::get;
  };
  return std::ranges::any_of(intents_, [&](const auto& item) {
    return item.second.number <= count &&
           std::ranges::any_of(read_steps(item.second.ballot.text), writes);
  });
}

void Intents::tick() {
  constexpr unsigned ticks_to_inquire = 4;
  std::vector<Ballot> disowned;
  for (auto& [key, intent] : intents_) {
    if (++intent.ticks % ticks_to_inquire != 0) continue;
    const Ballot inquiry = intent.ballot.answer(Ballot::Kind::inquire);
    // A vacant partition has lost any decision, and may never have a primary to say so.
    const Placement& home =
        node_.topology->table(inquiry.to.group).placements[inquiry.to.partition];
    const bool is_vacant = home.in_sync.empty() && home.epoch > intent.ballot.home_epoch;
    is_vacant ? disowned.push_back(inquiry.answer(Ballot::Kind::finish)) : box_.send(inquiry);
  }
  for (const Ballot& ballot : disowned) finish(ballot);
}

void Intents::restore(const engine::PartitionSet& partitions) {
  for (const auto& [version, record] : box_.stored(BallotBox::Role::participant, partitions)) {
    Ballot ballot = Ballot::decode(record);
    Intent& intent = intents_[{ballot.to.partition, ballot.attempt}];
    intent = {std::move(ballot), 0, version};
    std::vector<Step> steps = read_steps(intent.ballot.text);
    std::erase_if(steps,
                  [&](const Step& step) { return node_.store().find(step.space) == nullptr; });
    intent.participant.emplace(node_.shard->participant(intent.ballot.origin, steps, true)).pin();
  }
}

void Intents::suspend(const engine::PartitionSet& partitions) {
  deferred_.clear();
  for (auto at = intents_.begin(); at != intents_.end();) {
    if (partitions[at->first.first]) at->second.participant.value().unpin();
    at = partitions[at->first.first] ? intents_.erase(at) : std::next(at);
  }
}

}  // namespace tuplegrid::net
