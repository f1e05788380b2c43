#include "net/cluster/node/commits.h"

namespace tuplegrid::net {
namespace {

using Kind = Ballot::Kind;

// Long enough for a participant's backup to take over from a frozen primary.
constexpr std::chrono::seconds commit_patience(8);

}  // namespace

void Commits::begin(engine::Origin origin, std::string_view steps) {
  for (const auto& [attempt, running] : running_) {
    if (running.origin.session == origin.session && running.origin.request == origin.request)
      return;
  }
  if (answer(origin)) return;
  const std::vector<Step> read = read_steps(steps);
  const auto is_astray = [](const Step& step) {
    return step.operation.partition >= engine::partition_count;
  };
  if (read.empty() || std::ranges::any_of(read, is_astray) ||
      !node_.store().leads(read[0].operation.partition))
    throw Error(ErrorCode::protocol, "a transaction was sent to the wrong shard");

  const Catalog& catalog = *node_.topology->catalog;
  const Ballot::Place home{node_.name.group, read[0].operation.partition};
  const std::uint64_t attempt =
      node_.name.member + node_.data + (std::uint64_t{node_.name.shard} << 48) + ++attempts_;
  Running running{origin, home.partition};
  Catalog::SchemaPointer schema;
  engine::Buffer bytes;
  for (const Step& step : read) {
    if (!schema || schema->id() != step.space) schema = catalog.find(step.space);
    if (!schema) throw space_dropped();
    const Ballot::Place place{schema->definition().options.group, step.operation.partition};
    bytes.clear();
    step.append_to(bytes);
    running.asked
        .try_emplace(place, Ballot{Kind::prepare, home, place, attempt, origin, 0,
                                   catalog.revision(), node_.placement(home.partition).epoch})
        .first->second.text += bytes.view();
  }
  if (running.asked.size() == 1 && commit_here(origin, read)) return;
  for (const auto& [place, ballot] : running.asked) box_.send(ballot);
  running_.emplace(attempt, std::move(running));
}

// A backup applies a commit whole, so within one partition one phase will do. False if it must
// wait.
bool Commits::commit_here(engine::Origin origin, std::span<const Step> steps) {
  std::optional<Error> failure;
  try {
    Participant participant = node_.shard->participant(origin, steps, false);
    if (participant.awaits_a_reader()) return false;
    participant.prepare();
    Participant::Reach reach;
    participant.add_reach(reach);
    reach.check();
    std::vector<Participant::Growth> growths;
    participant.add_growths(growths);
    Participant::make_room(std::move(growths));
    participant.commit();
    participant.wake();
  } catch (const Error& error) {
    failure = error;
  }
  keep_result(origin, steps[0].operation.partition, failure);
  answer(origin);
  return true;
}

// A failure is kept too: a repeat that crossed it on the way must not succeed.
void Commits::keep_result(engine::Origin origin, engine::PartitionId home,
                          const std::optional<Error>& failure) {
  engine::Buffer outcome;
  (failure ? Outcome{.error = failure->code(), .message = failure->what()} : Outcome())
      .append_to(outcome);
  node_.ledger().replicator()->record_result(home, origin, 0, outcome.view());
  node_.ledger().cover_open_commit();
}

// False if there is no result.
bool Commits::answer(engine::Origin origin) {
  const std::optional<std::string_view> result = node_.results.find(origin, 0);
  if (!result) return false;
  engine::Reader reader(*result);
  const Outcome outcome = Outcome::read(reader);
  answer_(origin, {.error = outcome.error, .body = outcome.message});
  return true;
}

void Commits::receive(const Ballot& ballot) {
  const auto running = running_.find(ballot.attempt);
  if (running == running_.end())
    return ballot.kind != Kind::done ? box_.send(ballot.answer(Kind::finish)) : void();
  const bool is_preparing = running->second.phase == Running::Phase::preparing;
  if (ballot.kind != (is_preparing ? Kind::vote : Kind::done) ||
      !running->second.asked.contains(ballot.from))
    return;
  if (is_preparing) return count_vote(running, ballot);
  running->second.asked.erase(ballot.from);
  if (running->second.asked.empty()) end(running);
}

void Commits::count_vote(Table::iterator running, const Ballot& vote) {
  Running& state = running->second;
  state.asked.erase(vote.from);
  if (vote.intent == 0) return decide(running, Error(vote.error, vote.text));
  state.votes.push_back(vote);
  if (!state.asked.empty()) return;
  std::optional<Error> failure;
  try {
    Participant::Reach{
        .removes_durable = std::ranges::any_of(state.votes, &Ballot::removes_durable),
        .puts_volatile = std::ranges::any_of(state.votes, &Ballot::puts_volatile)}
        .check();
    // What one frees pays for another, so that full members can still turn jobs into results.
    std::uint64_t freed = 0;
    for (const Ballot& one : state.votes) freed += one.freed_bytes;
    for (const Ballot& one : state.votes) {
      if (one.lacking_bytes > freed) throw Error(ErrorCode::full, one.text);
      freed -= one.lacking_bytes;
    }
  } catch (const Error& error) {
    failure = error;
  }
  decide(running, failure);
}

void Commits::decide(Table::iterator running, const std::optional<Error>& failure) {
  Running& state = running->second;
  state.phase = failure ? Running::Phase::failing : Running::Phase::committing;
  state.ticks = 0;
  for (auto& [place, ballot] : state.asked)
    ballot = {Kind::finish, ballot.from, place, ballot.attempt, ballot.origin};
  engine::Buffer decision;
  for (const Ballot& vote : std::exchange(state.votes, {})) {
    Ballot& finish = state.asked[vote.from] = vote.answer(Kind::finish);
    finish.intent = failure ? 0 : vote.intent;
    decision.append_sized(finish.encode());
  }
  if (!failure)
    box_.store({BallotBox::Role::coordinator, state.home, running->first}, decision.view());
  keep_result(state.origin, state.home, failure);
  for (const auto& [place, ballot] : state.asked) box_.send(ballot);
  if (state.asked.empty()) end(running);
}

// The caller hears only now, so that its next read or its next try meets none of this one's pins.
void Commits::end(Table::iterator running) {
  const Running& state = running->second;
  answer(state.origin);
  if (state.phase == Running::Phase::committing)
    box_.remove({BallotBox::Role::coordinator, state.home, running->first});
  running_.erase(running);
}

void Commits::tick() {
  constexpr unsigned ticks_to_repeat = 3;
  for (auto next = running_.begin(); next != running_.end();) {
    const auto running = next++;
    Running& state = running->second;
    const Duration waited = ++state.ticks * node_tick;
    if (state.phase == Running::Phase::preparing && waited >= commit_patience) {
      decide(running,
             Error(ErrorCode::unavailable, "a partition of the transaction doesn't answer"));
    } else if (state.phase == Running::Phase::failing && waited >= commit_patience / 8) {
      end(running);
    } else if (state.ticks % ticks_to_repeat == 0) {
      for (const auto& [place, ballot] : state.asked) box_.send(ballot);
      // It is decided, and the rest will follow when that partition returns.
      if (waited >= commit_patience) answer(state.origin);
    }
  }
}

void Commits::repeat_all() {
  for (const auto& [attempt, running] : running_) {
    for (const auto& [place, ballot] : running.asked) box_.send(ballot);
  }
}

void Commits::restore(const engine::PartitionSet& partitions) {
  for (const auto& [version, decision] : box_.stored(BallotBox::Role::coordinator, partitions)) {
    for (engine::Reader reader(decision); !reader.empty();) {
      const Ballot finish = Ballot::decode(reader.take_sized());
      Running& state =
          running_.try_emplace(finish.attempt, Running{finish.origin, finish.from.partition})
              .first->second;
      state.phase = Running::Phase::committing;
      box_.send(state.asked[finish.to] = finish);
    }
  }
}

void Commits::suspend(const engine::PartitionSet& partitions) {
  std::erase_if(running_, [&](const auto& item) { return partitions[item.second.home]; });
}

}  // namespace tuplegrid::net
