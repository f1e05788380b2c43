#include <cstdlib>

#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

[[noreturn]] void exit_with_a_static_lock() {
  static const Grid grid = Grid::in_memory();
  static const Space space = grid.create("items", item_fields);
  static const struct Check {
    ~Check() {
      if (!space.lock(1, {.timeout = no_wait})) std::abort();
    }
  } lock_has_ended;
  static const Lock lock = space.lock(1).value();
  std::exit(0);
}

// They end after the thread's own objects have, and their destructors still call the grid.
TEST(StaticHandles, WorkWhileTheProgramExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_a_static_lock(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tuplegrid::test
