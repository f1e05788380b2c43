// A domain holds a program's settings, and the name service finds its servers.

#include <tuplegrid/patterns/domain.h>
#include <tuplegrid/patterns/names.h>
#include <tuplegrid/tuplegrid.h>

using namespace tuplegrid::patterns;

int main() {
  auto grid = tuplegrid::Grid::in_memory();

  const Domain editor(grid, "editor");
  editor.set_rules({.max_list_length = 2});
  editor.set("tab width", 4);
  for (const char* file : {"a.txt", "b.txt", "c.txt"}) editor.add_to_list("recent", file);
  fmt::print("{} {}\n", editor.get("tab width").value(), tuplegrid::to_json(editor.list("recent")));

  const NameReference spelling(grid, "spelling");
  auto server_session = grid.new_session();
  const Registration first(server_session, "spelling", "10.0.0.1:7000");
  const Instance used = spelling.resolve().value();
  fmt::print("{}\n", used.address);

  // The first server dies. Its caller says so, and gets the other as soon as that is known.
  const Registration second(grid, "spelling", "10.0.0.2:7000");
  server_session.close();
  while (spelling.resolve() == used) spelling.report_failure(used);
  fmt::print("{}\n", spelling.resolve().value().address);
}

// Output:
// 4 ["b.txt","c.txt"]
// 10.0.0.1:7000
// 10.0.0.2:7000
