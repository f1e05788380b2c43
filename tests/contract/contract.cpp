#include "tests/contract/contract.h"

#include <malloc.h>

#include <cstdlib>
#include <numeric>

namespace tuplegrid {

void PrintTo(ErrorCode code, std::ostream* out) { *out << to_string(code); }

void PrintTo(EventKind kind, std::ostream* out) { *out << to_string(kind); }

void PrintTo(const Entry& entry, std::ostream* out) {
  *out << entry.tuple() << " at version " << entry.version();
}

void PrintTo(const Definition& definition, std::ostream* out) {
  *out << definition.name << " (" << to_declaration(definition) << ") with "
       << definition.options.indexes.size() << " indexes";
}

}  // namespace tuplegrid

namespace tuplegrid::test {

void PrintTo(const Item& item, std::ostream* out) { *out << Tuple(item); }

void PrintTo(const DeploymentTraits& traits, std::ostream* out) { *out << traits.name; }

Watchdog::Watchdog()
    : thread_([test = testing::UnitTest::GetInstance()->current_test_info()](
                  const std::stop_token& stop) {
        const Signal ended;
        const std::stop_callback on_stop(stop, [&ended] { ended.raise(); });
        if (ended.is_raised(3min)) return;
        fmt::print(stderr, "{}.{} hangs\n", test->test_suite_name(), test->name());
        std::abort();
      }) {}

testing::AssertionResult Contract::oldest_first(const Ids& got, const Ids& expected) {
  if (GetParam().one_shard ? got == expected : sorted(got) == sorted(expected)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "got " << testing::PrintToString(got) << ", not " << testing::PrintToString(expected);
}

std::vector<DeploymentTraits> served_deployments() {
  std::vector<DeploymentTraits> served;
  std::ranges::copy_if(deployments, std::back_inserter(served), &DeploymentTraits::served);
  return served;
}

testing::AssertionResult is_error(const std::optional<Error>& error, ErrorCode code,
                                  std::string_view words) {
  const std::string_view message = error ? error->what() : "";
  if (error && error->code() == code && message.contains(words)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << fmt::format("expected {} with {:?}, and got {} {:?}", to_string(code), words,
                        error ? to_string(error->code()) : "no error", message);
}

Results run_all(Batch& batch) {
  Results results = batch.run();
  for (const Result& result : results) {
    if (result.error) throw Error(*result.error);
  }
  return results;
}

void fill(const Space& space, Id first, Id last) {
  Batch batch = space.batch();
  for (Id id = first; id <= last; ++id) batch.put({{"id", id}, {"size", id}});
  run_all(batch);
}

std::size_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

Ids from_to(Id first, Id last) {
  Ids ids(last - first + 1);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

Ids sorted(Ids ids) {
  std::sort(ids.data(), ids.data() + ids.size());
  return ids;
}

Item item_of(const std::optional<Entry>& entry) { return entry.value().tuple().as<Item>(); }

Id id_of(const std::optional<Entry>& entry) { return entry.value().tuple().get<Id>("id"); }

Id id_of(const std::optional<Lock>& lock) { return id_of(lock.value().entry()); }

Ids ids_of(const std::vector<Entry>& entries) {
  Ids ids;
  for (const Entry& entry : entries) ids.push_back(entry.tuple().get<Id>("id"));
  return ids;
}

Ids ids_of(const std::vector<Lock>& locks) {
  Ids ids;
  for (const Lock& lock : locks) ids.push_back(lock.tuple().get<Id>("id"));
  return ids;
}

Ids ids_of(Cursor cursor) { return ids_of(cursor.to_vector()); }

Ids matching(const Space& space, const Filter& filter) {
  return sorted(ids_of(space.query(filter)));
}

Ids drain(Browser& browser) {
  Ids ids;
  while (const auto entry = browser.next(no_wait)) ids.push_back(id_of(entry));
  return ids;
}

Lock lock_next(const Space& space, const BrowserOptions& options) {
  return space.lock_browser({}, options).next(patience).value();
}

void PrintTo(const Counts& counts, std::ostream* out) {
  *out << fmt::format("{} ready, {} delayed, {} locked and {} undeliverable", counts.ready,
                      counts.delayed, counts.locked, counts.undeliverable);
}

Counts counts_of(const Grid& grid, std::string_view name) {
  for (const SpaceInfo& info : grid.spaces()) {
    if (info.definition.name == name)
      return {info.ready, info.delayed, info.locked, info.undeliverable};
  }
  throw std::runtime_error("the space is not listed");
}

std::string brief(const Event& event) {
  std::string text(to_string(event.kind));
  if (event.tuple().size() > 0) {
    text += fmt::format(" {}={}", event.tuple()["id"], event.tuple()["size"]);
  }
  if (event.old) text += fmt::format(" was {}", (*event.old)["size"]);
  return text;
}

Lines next_events(EventBrowser& events, std::size_t count) {
  Lines lines;
  while (lines.size() < count) {
    const auto event = events.next(patience);
    if (!event) break;
    lines.push_back(brief(*event));
  }
  return lines;
}

}  // namespace tuplegrid::test
