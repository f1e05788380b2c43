// A blob space: any bytes, taken by their properties.

#include <tuplegrid/patterns/blob_space.h>
#include <tuplegrid/tuplegrid.h>

using tuplegrid::patterns::BlobSpace;

int main() {
  auto grid = tuplegrid::Grid::in_memory();
  const BlobSpace scans(
      grid, "scans",
      {.indexed = {{"customer", tuplegrid::Type::text}}, .labels = {{"team", "billing"}}});
  scans.put("invoice", {{"customer", "ACME"}, {"pages", 2}});
  scans.put("contract", {{"customer", "Initech"}, {"pages", 40}, {"signed", true}});
  scans.put("letter", {{"customer", "Initech"}, {"pages", 1}});

  // Another program finds the space by its label.
  const BlobSpace found = BlobSpace::find(grid, {.labels = {{"team", "billing"}}}).at(0);
  fmt::print("{}\n", found.take("pages < 2 AND signed IS NULL").value().bytes);
  fmt::print("{}\n", found.take(BlobSpace::having({{"customer", "Initech"}})).value().bytes);
  fmt::print("{}\n", found.take().value().properties);
}

// Output:
// letter
// contract
// {"customer":"ACME","pages":2}
