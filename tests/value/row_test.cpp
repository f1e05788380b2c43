#include "engine/value/row.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "engine/value/order.h"
#include "tuplegrid/text.h"

namespace tuplegrid::engine {
namespace {

using namespace std::string_view_literals;
using Limits = std::numeric_limits<std::int64_t>;
using Views = std::vector<ValueView>;

void expect_round_trip(const Views& values) {
  Buffer buffer;
  append_row(buffer, values);
  Reader reader(buffer.view());
  const Row row = read_row(reader);
  EXPECT_TRUE(reader.empty());
  ASSERT_EQ(row.columns(), values.size());
  for (std::size_t column = 0; column < values.size(); ++column) {
    const Type type = values[column].is_null() ? Type::text : values[column].type();
    EXPECT_EQ(row.value(column, type), values[column]) << "column " << column;
  }
  EXPECT_TRUE(row.value(values.size(), Type::integer).is_null());
}

TEST(Rows, HoldEveryTypeAndTellEmptyFromNull) {
  expect_round_trip({});
  expect_round_trip({nullptr, "", false, 0, 0.0, "a\0b"sv, Blob{}, Date(), Timestamp(), Json{"1"}});
}

TEST(Rows, HoldIntegersOnBothSidesOfEachWidth) {
  Views values{Limits::min(), Limits::max()};
  for (const int bits : {7, 15, 31}) {
    const std::int64_t edge = std::int64_t{1} << bits;
    values.insert(values.end(), {edge - 1, edge, -edge, -edge - 1});
  }
  expect_round_trip(values);
}

TEST(Rows, HoldTextOnBothSidesOfEachOffsetWidth) {
  for (const std::size_t edge : {256, 65'536}) {
    for (std::size_t size = edge - 16; size <= edge; ++size) {
      expect_round_trip({1, std::string(size, 'x'), 2});
    }
  }
}

TEST(Rows, ThatAreCutShortAreRefused) {
  Buffer buffer;
  append_row(buffer, Views{1, "text", 0.5});
  for (std::size_t size = 0; size < buffer.size(); ++size) {
    Reader reader(buffer.view().substr(0, size));
    EXPECT_THROW(read_row(reader), Error) << size;
  }
}

TEST(Rows, WithAnyByteChangedAreRefusedOrStayWithinTheirBytes) {
  Buffer buffer;
  append_row(buffer, Views{1, "text", nullptr, 0.5});
  for (std::size_t at = 0; at < buffer.size(); ++at) {
    std::string bytes(buffer.view());
    for (int byte = 0; byte < 256; ++byte) {
      bytes[at] = static_cast<char>(byte);
      Reader reader(bytes);
      try {
        const Row row = read_row(reader);
        for (std::size_t column = 0; column < row.columns(); ++column) {
          const std::size_t start = row.raw(column).data() - bytes.data();
          ASSERT_TRUE(start <= bytes.size() && row.raw(column).size() <= bytes.size() - start);
        }
      } catch (const Error& error) {
        ASSERT_EQ(error.code(), ErrorCode::protocol);
      }
    }
  }
}

void expect_rising(const Views& values, bool exact_sketches) {
  for (std::size_t low = 0; low < values.size(); ++low) {
    EXPECT_TRUE(std::is_eq(compare(values[low], values[low])));
    EXPECT_TRUE(std::is_lt(compare(nullptr, values[low])));
    for (std::size_t high = low + 1; high < values.size(); ++high) {
      EXPECT_TRUE(std::is_lt(compare(values[low], values[high]))) << low << " and " << high;
      EXPECT_TRUE(std::is_gt(compare(values[high], values[low]))) << low << " and " << high;
      EXPECT_LE(sketch(values[low]), sketch(values[high]) - (exact_sketches ? 1 : 0));
    }
  }
}

TEST(Order, OfNumbersIsKeptExactlyByTheirSketches) {
  expect_rising({Limits::min(), -256, -1, 0, 1, 256, Limits::max()}, true);
  expect_rising({-HUGE_VAL, -1e300, -1.5, -5e-324, 0.0, 5e-324, 1.5, HUGE_VAL}, true);
}

TEST(Order, OfTextIsByCodePointAndNeverContradictedBySketches) {
  expect_rising({"", "\0"sv, "Z", "a", "abcdefgh", "abcdefgh1", "abcdefgh2", "b", "é", "😀"},
                false);
}

TEST(Order, MakesBothZerosOne) {
  EXPECT_TRUE(std::is_eq(compare(0.0, -0.0)));
  EXPECT_EQ(sketch(0.0), sketch(-0.0));
}

}  // namespace
}  // namespace tuplegrid::engine
