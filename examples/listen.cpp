// A listener follows a filter: first what matches now, then every change, with no gap between.

#include <tuplegrid/tuplegrid.h>

#include <latch>

int main() {
  auto grid = tuplegrid::Grid::in_memory();
  auto rooms = grid.create("rooms", "name TEXT PRIMARY KEY, degrees INTEGER");
  rooms.put({{"name", "attic"}, {"degrees", 31}});
  rooms.put({{"name", "cellar"}, {"degrees", 12}});

  std::latch done(1);
  auto too_warm = rooms.listen({"degrees > ?", 25}, [&](const tuplegrid::Event& event) {
    fmt::print("{:8}{}\n", to_string(event.kind), event.tuple());
    if (event.kind == tuplegrid::EventKind::take) done.count_down();
  });

  rooms.update("cellar", {.add = {{"degrees", 1}}});  // Not too warm before or after: no event.
  rooms.update("attic", {.set = {{"degrees", 22}}});
  rooms.update("attic", {.add = {{"degrees", 6}}});
  rooms.take("attic");
  done.wait();
}

// Output:
// initial {"name":"attic","degrees":31}
// synced  {}
// leave   {"name":"attic","degrees":22}
// put     {"name":"attic","degrees":28}
// take    {"name":"attic","degrees":28}
