#include "engine/sort_key.h"

#include <gtest/gtest.h>

#include <limits>
#include <vector>

#include "engine/value/order.h"

namespace tuplegrid::engine {
namespace {

using namespace std::string_literals;

SortKey key_of(ValueView first, ValueView second, bool descending) {
  Buffer bytes;
  append_sortable(bytes, first, descending);
  append_sortable(bytes, second);
  return {bytes.view(), 0};
}

void expect_sorted_as_compared(const std::vector<Value>& values) {
  for (const Value& left : values) {
    for (const Value& right : values) {
      const auto order = compare(left, right);
      // The second column, which says the opposite, may only break ties.
      EXPECT_EQ(key_of(left, 9, false) < key_of(right, 1, false), std::is_lt(order));
      EXPECT_EQ(key_of(left, 9, true) < key_of(right, 1, true), std::is_gt(order));
      EXPECT_EQ(key_of(left, 1, false).same_bytes(key_of(right, 1, false)), std::is_eq(order));
    }
  }
}

TEST(SortKey, OrdersNumbersAsTheyCompare) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  expect_sorted_as_compared({nullptr, INT64_MIN, -256, -1, 0, 1, 255, INT64_MAX});
  expect_sorted_as_compared({nullptr, -infinity, -1.5, -5e-324, -0.0, 0.0, 5e-324, 2.0, infinity});
}

TEST(SortKey, OrdersTextWithZeroBytesAndLongCommonPrefixes) {
  const std::string prefix(40, 'p');
  expect_sorted_as_compared({nullptr, "", "\0"s, "\0\0"s, "\0\1"s, "\1", "a", "a\0"s, "a\0b"s, "ab",
                             "é", prefix, prefix + "\0"s, prefix + "a", prefix + "b"});
}

}  // namespace
}  // namespace tuplegrid::engine
