#include "tests/contract/mirror.h"

namespace tuplegrid::test {
namespace {

void require(bool holds, const Event& event, const char* otherwise) {
  if (!holds) throw std::runtime_error(fmt::format("{}: {:.300}", otherwise, event));
}

}  // namespace

void Mirror::apply(const Event& event) {
  if (event.kind == EventKind::reset) {
    entries_.clear();
    versions_.clear();
    synced_ = stale_ = false;
    ++resets_;
    return;
  }
  if (event.kind == EventKind::stale) {
    require(!std::exchange(stale_, true), event, "stale came twice");
    ++outages_;
    return;
  }
  if (event.kind == EventKind::synced) {
    require(!synced_ || stale_, event, "synced came twice");
    synced_ = true;
    stale_ = false;
    return;
  }
  require(synced_ != (event.kind == EventKind::initial), event, "on the wrong side of synced");
  const Id id = event.tuple().get<Id>("id");
  require(std::exchange(versions_[id], event.version()) < event.version(), event,
          "the version repeats or goes back");
  const auto held = entries_.find(id);
  check_follows(event, held == entries_.end() ? nullptr : &held->second);
  changes_ += synced_ ? 1 : 0;
  if (event.kind == EventKind::initial || event.kind == EventKind::put) {
    entries_[id] = event.entry;
  } else {
    entries_.erase(id);
  }
}

void Mirror::check_follows(const Event& event, const Entry* held) const {
  if (event.kind == EventKind::initial) return require(!held, event, "a second initial value");
  if (conflated_) return;
  if (event.kind == EventKind::put && !event.old) return require(!held, event, "old is missing");
  const Tuple& before = event.old ? *event.old : event.tuple();
  require(held && held->tuple() == before, event, "a change was missed before");
}

testing::AssertionResult Mirror::catches_up(EventBrowser& events, const Space& space,
                                            const Filter& filter) {
  return reaches(space.query(filter).to_vector(), [&] { return events.next(patience); });
}

testing::AssertionResult Mirror::catches_up(const Mailbox<Event>& events, const Space& space,
                                            const Filter& filter) {
  return reaches(space.query(filter).to_vector(), [&] { return events.next(); });
}

testing::AssertionResult Mirror::reaches(const std::vector<Entry>& result,
                                         const std::function<std::optional<Event>()>& next) {
  // Entries that agree are at their last version, so only a reset calls for a second look at them.
  std::size_t agreed = 0;
  while (true) {
    while (agreed < result.size() && holds(result[agreed])) ++agreed;
    if (synced_ && !stale_ && agreed == result.size() && entries_.size() == result.size()) {
      return testing::AssertionSuccess();
    }
    const std::optional<Event> event = next();
    if (!event) break;
    if (event->kind == EventKind::reset) agreed = 0;
    apply(*event);
  }
  return testing::AssertionFailure() << fmt::format(
             "the events stopped {} synced, with {} entries for {}; the first missing is {:.300}",
             synced_ && !stale_ ? "after" : "before", entries_.size(), result.size(),
             agreed < result.size() ? to_json(result[agreed].tuple()) : "none");
}

bool Mirror::holds(const Entry& entry) const {
  const auto held = entries_.find(entry.tuple().get<Id>("id"));
  return held != entries_.end() && held->second.version() == entry.version() &&
         held->second.tuple() == entry.tuple();
}

}  // namespace tuplegrid::test
