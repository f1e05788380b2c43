// What a program that links a package of the library must be able to do: load, query, follow and
// drain a space on a server, and use a pattern.

#include <tuplegrid/patterns/shared_data.h>
#include <tuplegrid/tuplegrid.h>

int main() {
  const tuplegrid::Server server({.listen = "127.0.0.1:0"});
  const auto grid = tuplegrid::Grid::connect(server.address());
  const auto orders = grid.create("orders", "id INTEGER PRIMARY KEY, price DOUBLE");
  auto events = orders.event_browser("price < 100");
  for (int id = 0; id < 1000; ++id) orders.put({{"id", id}, {"price", id}});

  const tuplegrid::patterns::SharedHash counts(grid, "counts");
  counts.set("matches", orders.count("price < 100"));
  int followed = 0;
  while (events.next()->kind != tuplegrid::EventKind::synced) continue;
  while (followed < 100 && events.next()->kind == tuplegrid::EventKind::put) ++followed;
  const auto taken = orders.take_browser("price < 100").next_batch(1000).size();
  fmt::print("{} match, {} followed, {} taken, {} left\n", *counts.get("matches"), followed, taken,
             orders.count());
}
