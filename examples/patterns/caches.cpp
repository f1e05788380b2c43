// A near cache and a live view answer from this process, and a stored space stands in front of a
// folder of files.

#include <tuplegrid/patterns/backing_store.h>
#include <tuplegrid/patterns/live_view.h>
#include <tuplegrid/patterns/near_cache.h>
#include <tuplegrid/tuplegrid.h>

#include <cstdlib>

using namespace tuplegrid::patterns;

int main() {
  auto grid = tuplegrid::Grid::in_memory();
  auto prices = grid.create("prices", "symbol TEXT PRIMARY KEY, price DOUBLE");
  prices.put({{"symbol", "ACME"}, {"price", 99.5}});
  prices.put({{"symbol", "INIT"}, {"price", 7.25}});

  const NearCache cache(prices, {.max_entries = 1000});
  for (int read = 0; read < 10; ++read) cache.get("ACME");
  fmt::print("{} hits, {} miss\n", cache.counts().hits, cache.counts().misses);

  const LiveView cheap(prices, "price < 10");
  for (const auto& entry : cheap.entries()) fmt::print("{}\n", entry.tuple());

  std::string folder = std::filesystem::temp_directory_path() / "customers-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return EXIT_FAILURE;
  auto customers = grid.create("customers", "id INTEGER PRIMARY KEY, name TEXT");
  {
    // Or sqlite_store("shop.db", "customers", customers.definition()).
    const StoredSpace stored(grid, customers, folder_store(folder, customers.definition()));
    stored.put({{"id", 1}, {"name", "Ada"}});
    stored.flush();
    customers.clear();
    fmt::print("{} is read through\n", stored.get(1).value());
  }
  std::filesystem::remove_all(folder);
}

// Output:
// 9 hits, 1 miss
// {"symbol":"INIT","price":7.25}
// {"id":1,"name":"Ada"} is read through
