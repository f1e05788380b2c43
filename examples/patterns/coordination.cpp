// Three workers share a printer, some data, a barrier and two streams. Each has a session of its
// own, as it would in a process of its own.

#include <tuplegrid/patterns/barrier.h>
#include <tuplegrid/patterns/semaphore.h>
#include <tuplegrid/patterns/shared_data.h>
#include <tuplegrid/patterns/streams.h>
#include <tuplegrid/tuplegrid.h>

#include <thread>

using namespace tuplegrid;
using namespace tuplegrid::patterns;

constexpr int workers = 3;

SharedStruct totals_in(const Grid& grid) { return {grid, "totals", {{"count", 0}, {"sum", 0}}}; }

void work(const Grid& grid) {
  // Each element of a queue goes to one reader.
  const int row = QueueStream(grid, "rows").take().value().as<int>();
  SharedMatrix(grid, "table", workers, 2).set_row(row, {row, row * row});
  totals_in(grid).update([&](Tuple& totals) {
    totals.set("count", totals.get<int>("count") + 1).set("sum", totals.get<int>("sum") + row);
  });
  {
    const auto printer = Semaphore(grid, "printers", 1).acquire();
    SharedHash(grid, "usage").update("pages", [](const Value& pages) {
      return pages.is_null() ? 1 : pages.as<int>() + 1;
    });
  }

  // Past the barrier, every row is there.
  Barrier(grid, "filled", workers).wait();
  const Value neighbour =
      SharedMatrix(grid, "table", workers, 2).get((row + 1) % workers, 1).value();
  SharedArray(grid, "shifted", workers).set(row, neighbour);
  BroadcastStream(grid, "news").append("done");
}

int main() {
  auto grid = Grid::in_memory();
  std::vector<std::jthread> threads;
  for (int row = 0; row < workers; ++row) {
    QueueStream(grid, "rows").append(row);
    threads.emplace_back(work, grid.new_session());
  }

  // Each reader of a broadcast sees every element.
  StreamReader news = BroadcastStream(grid, "news").reader();
  while (news.position() < workers) news.next();

  fmt::print("{}\n", to_json(SharedArray(grid, "shifted", workers).all()));
  fmt::print("{}\n", totals_in(grid).get());
  fmt::print("{} pages\n", SharedHash(grid, "usage").get("pages").value());
}

// Output:
// [1,4,0]
// {"count":3,"sum":3}
// 3 pages
