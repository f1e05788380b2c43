#include "engine/value/calendar.h"

#include <gtest/gtest.h>

namespace tuplegrid::engine {
namespace {

std::string respelt(std::string_view text) {
  const auto time = parse_timestamp(text);
  std::string out;
  if (time) append_timestamp(out, *time);
  return time ? out : "refused";
}

TEST(Calendar, CountsDaysFrom1970) {
  EXPECT_EQ(parse_date("1970-01-01"), 0);
  EXPECT_EQ(parse_date("2000-03-01"), 11'017);
  EXPECT_EQ(parse_date("0001-01-01"), first_day);
  EXPECT_EQ(parse_date("9999-12-31"), last_day);
}

TEST(Calendar, ReadsTheDatesThatItWrites) {
  for (std::int64_t day = first_day; day <= last_day; day += 97) {
    std::string text;
    append_date(text, day);
    ASSERT_EQ(parse_date(text), day) << text;
  }
}

TEST(Calendar, WritesEvenANumberThatIsNoTimestamp) {
  std::string text;
  append_timestamp(text, INT64_MIN);
  EXPECT_TRUE(text.ends_with("T19:59:05.224192Z")) << text;
}

TEST(Calendar, RefusesDatesThatDoNotExistOrAreSpeltLoosely) {
  for (const char* text : {"", "1900-02-29", "2024-04-31", "2024-13-01", "2024-00-10", "0000-01-01",
                           "2024-2-9", "20240229", "2024-02-29 ", "2024-02-29T00:00"}) {
    EXPECT_FALSE(parse_date(text)) << text;
  }
}

TEST(Calendar, ReadsATimestampAsAnInstantWhateverItsOffset) {
  for (const char* text : {"2024-02-29T23:30:00Z", "2024-02-29 23:30", "2024-03-01T00:30+01:00",
                           "2024-03-01T05:00:00+0530", "2024-02-29T15:30:00.000000000-08"}) {
    EXPECT_EQ(respelt(text), "2024-02-29T23:30:00Z") << text;
  }
  EXPECT_EQ(respelt("2024-02-29"), "2024-02-29T00:00:00Z");
}

TEST(Calendar, KeepsMicrosecondsAlsoBefore1970) {
  EXPECT_EQ(parse_timestamp("1969-12-31T23:59:59.999999Z"), -1);
  EXPECT_EQ(respelt("1969-12-31T23:59:59.5"), "1969-12-31T23:59:59.500000Z");
}

TEST(Calendar, RefusesTimestampsThatItCannotHold) {
  for (const char* text :
       {"2024-02-29T24:00", "2024-02-29T23:59:60", "2024-02-29T12", "2024-02-29T12:00:00.",
        "2024-02-29T12:00:00.0000001", "0001-01-01T00:00+00:01", "9999-12-31T23:59-00:01"}) {
    EXPECT_EQ(respelt(text), "refused") << text;
  }
}

}  // namespace
}  // namespace tuplegrid::engine
