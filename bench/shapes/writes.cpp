// Each kind of write against a plain put in the same place, and takes in order of a field.

#include <fmt/core.h>

#include "bench/harness/stage.h"
#include "bench/shapes/shapes.h"

namespace tuplegrid::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t written_rows = 100'000;

/// A loaded space, and the key whose turn it is.
struct Desk {
  const Grid& grid;
  const Space& people;
  std::int64_t turn;
  std::int64_t id = turn * 61'331 % written_rows;

  Person row() const { return person(id, 1); }
  Person new_row() const { return person(written_rows + turn); }
};

struct Write {
  const char* part;
  const char* work;
  void (*step)(const Desk&);
  SpaceOptions options{};
};

const Update birthday{.add = {{"age", 1}}};

void put_plainly(const Desk& desk) { desk.people.put(desk.row()); }

template <bool pessimistic>
void swap_rows(const Desk& desk) {
  Transaction swap = desk.grid.transaction({.pessimistic = pessimistic});
  const std::int64_t other = written_rows - 1 - desk.id;
  Tuple first = swap.get(desk.people, desk.id).value().tuple();
  Tuple second = swap.get(desk.people, other).value().tuple();
  swap.put(desk.people, first.set("id", other));
  swap.put(desk.people, second.set("id", desk.id));
  swap.commit();
}

void commit_thousand(const Desk& desk) {
  Transaction all = desk.grid.transaction();
  for (std::int64_t offset = 0; offset < 1000; ++offset)
    all.put(desk.people, person((desk.id + offset) % written_rows));
  all.commit();
}

// `value` throws where a call came to nothing.
// clang-format off
const std::vector<Write> writes{
  {"update", "Add to one field", [](const Desk& desk) { desk.people.update(desk.id, birthday).value(); }},
  {"compare", "Get, and compare and put", [](const Desk& desk) { desk.people.compare_and_put(desk.people.get(desk.id).value().version(), desk.row()).value(); }},
  {"take", "Take by key, and put", [](const Desk& desk) { desk.people.put(desk.people.take(desk.id).value().tuple()); }},
  {"take-any", "Put, and take by a new filter on the key", [](const Desk& desk) { desk.people.put(desk.new_row()); desk.people.take_any({"id = ?", desk.new_row().id}).value(); }},
  {"lock", "Lock by key, and release", [](const Desk& desk) { desk.people.lock(desk.id).value().release(); }},
  {"ttl", "Put with a time to live", [](const Desk& desk) { desk.people.put(desk.row(), {.ttl = 1h}); }},
  {"expiry", "Put a new key that expires in 20 ms", [](const Desk& desk) { desk.people.put(desk.new_row(), {.ttl = 20ms}); }},
  {"eviction", "Put a new key that evicts another", [](const Desk& desk) { desk.people.put(desk.new_row()); }, {.capacity = written_rows, .evict = Eviction::lru}},
  {"optimistic", "Swap two rows in a transaction", swap_rows<false>},
  {"pessimistic", "The same with locks", swap_rows<true>},
  {"thousand", "1,000 puts in a transaction", commit_thousand},
};
// clang-format on

void compare_writes(Contest& contest, Place place) {
  const Stage stage(place);
  const auto timing = [&](const Write& write) {
    SpaceOptions options = write.options;
    options.is_volatile = true;
    const Space people = stage.settled(people_in(stage.grid(), write.part, options));
    put_people(people, {0, written_rows});
    return stage.timing(contest.length(), [&stage, people, step = write.step](std::int64_t turn) {
      step({stage.grid(), people, turn});
    });
  };
  const std::function<Sample()> plain = timing({"plain", "", put_plainly});
  for (const Write& write : writes) {
    contest.add_ours("This write", timing(write));
    contest.add_peer("A plain put", plain);
    contest.run();
    contest.report_part(write.part, write.work);
    stage.grid().drop(write.part);
  }
}

/// Puts rows into a full bag, and takes as many in an order.
Step put_and_take_in_order(const Stage& stage, const std::string& order_by, std::size_t count) {
  const Space queue = stage.settled(stage.grid().create(fmt::format("{} by {}", count, order_by),
                                                        person_fields, {.is_volatile = true}));
  put_people(queue, {0, written_rows});
  const auto browser =
      std::make_shared<Browser>(queue.take_browser({}, {.order_by = order_by, .timeout = no_wait}));
  return [=](std::int64_t turn) {
    const auto size = static_cast<std::int64_t>(count);
    put_people(queue, {written_rows + turn * size, written_rows + (turn + 1) * size});
    for (std::size_t left = count; left > 0;) {
      const std::vector<Entry> taken = browser->next_batch(left);
      require(!taken.empty(), "a take came short");
      left -= taken.size();
    }
  };
}

void compare_takes(Contest& contest, Place place) {
  const Stage stage(place);
  for (const std::size_t count : {std::size_t{1}, batch_size}) {
    contest.add_ours("By a field", stage.timing(contest.length(),
                                                put_and_take_in_order(stage, "score DESC", count)));
    contest.add_peer("By age",
                     stage.timing(contest.length(), put_and_take_in_order(stage, "", count)));
    contest.run();
    contest.report_part(std::to_string(count),
                        fmt::format("Put {} and take as many in order", count));
  }
}

}  // namespace

std::vector<Benchmark> write_shapes() {
  const auto row = [](const char* id, const char* work, auto workload, Place place) {
    return Benchmark{{id, work, units::operations, {}}, with(workload, place)};
  };
  return {
      row("write", "Updates, transactions and expiry, embedded", compare_writes, Place::embedded),
      row("write-net", "The same, served", compare_writes, Place::served),
      row("write-cluster", "The same on three members", compare_writes, Place::clustered),
      row("ordered-net", "Takes in order, served", compare_takes, Place::served),
      row("ordered-cluster", "The same on three members", compare_takes, Place::clustered)};
}

}  // namespace tuplegrid::bench
