// An arrival is an ephemeral entry with no round. Whoever sees enough of them gives them the next
// round in one transaction, and each caller then removes its own. Nobody holds a lock, so a death
// at any point leaves the others free to go on.

#include "tuplegrid/patterns/barrier.h"

#include <fmt/format.h>

#include <atomic>

#include "patterns/deadline.h"
#include "patterns/layout.h"

namespace tuplegrid::patterns {
namespace {

const Filter not_passed("round IS NULL");
// Tickets start at 1, so this is no caller's key.
const Key round_counter{0, 0};

Definition barrier_definition(std::string_view name, std::int64_t parties) {
  if (parties < 1) throw Error(ErrorCode::invalid_argument, "a barrier needs at least one party");
  return define(
      "barrier", name,
      {{"session", Type::integer, true}, {"ticket", Type::integer, true}, {"round", Type::integer}},
      {"session", "ticket"},
      {.is_volatile = true, .labels = {{"parties", std::to_string(parties)}}});
}

std::optional<std::int64_t> round_of(const Entry& arrival) {
  return arrival.tuple().get<std::optional<std::int64_t>>("round");
}

/// Until the arrival has a round or is gone.
void await_round(const Space& space, const Key& arrival, const Deadline& deadline) {
  EventBrowser events = space.event_browser({"session = ? AND ticket = ?", arrival});
  bool is_there = false;
  while (const std::optional<Event> event = events.next(deadline.left())) {
    if (event->kind == EventKind::initial || event->kind == EventKind::put) {
      if (round_of(event->entry)) return;
      is_there = true;
    }
    if (event->kind == EventKind::reset) is_there = false;
    if (event->kind == EventKind::take || (event->kind == EventKind::synced && !is_there)) return;
  }
}

}  // namespace

Barrier::Barrier(const Grid& grid, std::string_view name, std::int64_t parties)
    : grid_(&grid), parties_(parties), space_(grid.create(barrier_definition(name, parties))) {}

std::optional<std::int64_t> Barrier::wait(Duration timeout) const {
  static std::atomic<std::int64_t> tickets;
  const Deadline deadline(timeout);
  const Key own{static_cast<std::int64_t>(grid_->session_id()), ++tickets};
  space_.put({{"session", own[0]}, {"ticket", own[1]}}, {.ephemeral = true});
  try {
    pass_whole_groups();
    await_round(space_, own, deadline);
  } catch (const Error&) {
    space_.take(own);
    throw;
  }
  // This decides between a timeout and a group that has just become whole.
  if (const std::optional<Entry> arrival = space_.take(own)) return round_of(*arrival);
  throw Error(ErrorCode::session_lost,
              fmt::format("the session ended while it waited at {}", space_.name()));
}

void Barrier::pass_whole_groups() const {
  const auto parties = static_cast<std::uint64_t>(parties_);
  while (waiting() >= parties) {
    // All of them tie, and ties go oldest first.
    const std::vector<Entry> group =
        space_.query(not_passed, {.order_by = "round", .limit = parties}).to_vector();
    const auto is_unchanged = [&](Transaction& passing, const Entry& arrival) {
      const std::optional<Entry> present = passing.get(space_, arrival.key());
      return present && present->version() == arrival.version();
    };
    if (group.size() < parties) return;
    transact(*grid_, [&](Transaction& passing) {
      for (const Entry& arrival : group) {
        if (!is_unchanged(passing, arrival)) return;
      }
      const std::optional<Entry> counter =
          passing.update(space_, round_counter, {.add = {{"round", 1}}, .create = true});
      const Update pass{.set = {{"round", round_of(*counter)}}};
      for (const Entry& arrival : group) passing.update(space_, arrival.key(), pass);
    });
  }
}

std::uint64_t Barrier::waiting() const { return space_.count(not_passed); }

}  // namespace tuplegrid::patterns
