// A browser is an iterator that stays up to date: each next() looks at the space as it is then.

#include <tuplegrid/tuplegrid.h>

using namespace std::chrono_literals;

struct Order {
  int id;
  std::string symbol;
  double price;
};
TUPLEGRID_RECORD(Order, id, symbol, price)

int main() {
  auto grid = tuplegrid::Grid::in_memory();
  auto orders = grid.create("orders", "id INTEGER PRIMARY KEY, symbol TEXT, price DOUBLE");
  orders.put(Order{1, "ACME", 99.5});
  orders.put(Order{2, "GLOBEX", 42.0});
  orders.put(Order{3, "INITECH", 250.0});

  auto bargains = orders.take_browser("price < 100", {.order_by = "price", .timeout = 100ms});

  orders.update(1, {.set = {{"price", 120.0}}});  // Stops matching, so it won't come.
  orders.put(Order{4, "HOOLI", 7.25});            // Came last, and is the cheapest.

  while (auto entry = bargains.next()) {
    const auto order = entry->tuple().as<Order>();
    fmt::print("bought {} at {:.2f}\n", order.symbol, order.price);
  }
  for (const auto& entry : orders.query({}, {.order_by = "id"})) {
    fmt::print("left {}\n", entry.tuple()["symbol"]);
  }
}

// Output:
// bought HOOLI at 7.25
// bought GLOBEX at 42.00
// left "ACME"
// left "INITECH"
