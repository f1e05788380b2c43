// Linda: a worker answers requests that it finds by template. Nothing is declared.

#include <tuplegrid/patterns/linda.h>
#include <tuplegrid/tuplegrid.h>

#include <thread>

using tuplegrid::Type;
using tuplegrid::patterns::Match;

int main() {
  auto grid = tuplegrid::Grid::in_memory();
  const tuplegrid::patterns::Linda space(grid);

  const std::jthread worker([&] {
    for (int done = 0; done < 3; ++done) {
      const int number = space.take({"square", Match::any(Type::integer)}).value()[1].as<int>();
      space.write({"result", number, number * number});
    }
  });

  for (const int number : {3, 4, 5}) space.write({"square", number});
  const auto last = space.read({"result", 5, Match::any(Type::integer)}).value();
  fmt::print("{}\n", tuplegrid::to_json(last));

  const auto small =
      space.read_all({Match::regex("^res"), Match::any(Type::integer), Match::between(0, 20)});
  fmt::print("{} results are small\n", small.size());
}

// Output:
// ["result",5,25]
// 2 results are small
