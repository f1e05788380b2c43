#include "tuplegrid/text.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <sstream>

namespace tuplegrid {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Date leap_day = 2024y / 2 / 29;

const Definition all_types{"all",
                           {{"flag", Type::boolean},
                            {"count", Type::integer},
                            {"price", Type::real},
                            {"name", Type::text},
                            {"bytes", Type::blob},
                            {"day", Type::date},
                            {"at", Type::timestamp},
                            {"doc", Type::json}}};

Tuple sample() {
  return {{"flag", true},
          {"count", std::numeric_limits<std::int64_t>::min()},
          {"price", 3.0},
          {"name", "Zoë \"Z\"\n"},
          {"bytes", Blob{std::string("\0\xff", 2)}},
          {"day", leap_day},
          {"at", leap_day + 12h + 5us},
          {"doc", Json{R"({"a": [1.10, null]})"}}};
}

std::string refusal(std::string_view json) {
  try {
    return "read as " + to_json(from_json(json, all_types));
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_tuple);
    return error.what();
  }
}

TEST(Text, EveryTypeReadsBack) {
  const Tuple tuple = sample();
  for (std::size_t index = 0; index < tuple.size(); ++index) {
    const ValueView value = tuple.field(index).value;
    EXPECT_EQ(from_text(value.type(), to_text(value)).value().view(), value);
  }
}

TEST(Text, DoublesLookLikeDoubles) {
  EXPECT_EQ(to_text(3.0), "3.0");
  EXPECT_EQ(to_text(-0.0), "-0.0");
  EXPECT_EQ(to_text(0.1), "0.1");
  EXPECT_EQ(to_text(1e300), "1e+300");
  EXPECT_EQ(to_text(-infinity), "-Infinity");
}

TEST(Text, DoublesReadBackBitForBit) {
  constexpr std::uint64_t seed = 7;
  SCOPED_TRACE(testing::Message() << "seed " << seed);
  std::mt19937_64 random(seed);
  std::vector<double> numbers = {infinity, -infinity, -0.0, 5e-324, 0x1p53, 0x1p63};
  while (numbers.size() < 5000) {
    if (const auto number = std::bit_cast<double>(random()); !std::isnan(number)) {
      numbers.push_back(number);
    }
  }
  for (const double number : numbers) {
    const auto bits = std::bit_cast<std::int64_t>(number);
    ASSERT_EQ(from_text(Type::real, to_text(number)).value().view().number(), bits) << number;
    ASSERT_EQ(from_json(to_json(Tuple{{"x", number}}))["x"].number(), bits) << number;
  }
}

TEST(Text, WhatDoesNotSpellTheTypeIsEmpty) {
  const std::vector<std::pair<Type, std::string_view>> cases = {
      {Type::boolean, "yes"},     {Type::integer, ""},
      {Type::integer, "1.0"},     {Type::integer, "+-1"},
      {Type::integer, " 1"},      {Type::integer, "9223372036854775808"},
      {Type::real, "NaN"},        {Type::real, "1e400"},
      {Type::real, "1,5"},        {Type::real, "9007199254740993"},
      {Type::text, "\xff"},       {Type::blob, "not base64!"},
      {Type::date, "2023-02-29"}, {Type::timestamp, "2024-01-01T25:00"},
      {Type::json, "{"}};
  for (const auto& [type, text] : cases) EXPECT_FALSE(from_text(type, text)) << text;
}

TEST(Json, ATupleIsAnObjectThatReadsBack) {
  const std::string json = to_json(sample());
  EXPECT_EQ(json, R"({"flag":true,"count":-9223372036854775808,"price":3.0,"name":"Zoë \"Z\"\n",)"
                  R"("bytes":"AP8=","day":"2024-02-29","at":"2024-02-29T12:00:00.000005Z",)"
                  R"("doc":{"a": [1.10, null]}})");
  EXPECT_EQ(from_json(json, all_types), sample());
}

TEST(Json, ControlCharactersAreEscaped) {
  const std::string text("\0\x1b\x7f\u009b\u00a0\\", 8);
  EXPECT_EQ(to_json(Value(text)), "\"\\u0000\\u001b\\u007f\\u009b\u00a0\\\\\"");
  EXPECT_EQ(from_json(to_json(Tuple{{"x", text}})).get<std::string>("x"), text);
}

TEST(Json, AJsonFieldIsEmbeddedOnOneLine) {
  EXPECT_EQ(to_json(Value(Json{"{\r\n  \"a\": \" \\n \"\n}\n"})), R"({"a": " \n "})");
}

TEST(Json, AJsonFieldTakesAnyJson) {
  EXPECT_EQ(from_json(R"({"doc": "text" })", all_types).get<Json>("doc").text, R"("text")");
  EXPECT_EQ(from_json(R"({"doc": 1.50})", all_types).get<Json>("doc").text, "1.50");
  EXPECT_TRUE(from_json(R"({"doc": null})", all_types)["doc"].is_null());
  const Definition required{"required", {{"doc", Type::json, true}}};
  EXPECT_EQ(from_json(R"({"doc": null})", required).get<Json>("doc").text, "null");
}

TEST(Json, UndeclaredFieldsGetTheTypeThatTheySuggest) {
  const Tuple tuple = from_json(R"( {"a": 1, "b": 1.0, "c": "2024-02-29", "d": [], "e": null} )");
  std::vector<Type> types;
  for (std::size_t at = 0; at < tuple.size(); ++at) types.push_back(tuple.field(at).value.type());
  EXPECT_THAT(types,
              testing::ElementsAre(Type::integer, Type::real, Type::text, Type::json, Type::null));
}

TEST(Json, ARefusalNamesTheCause) {
  EXPECT_THAT(refusal(R"({"count": 1, "COUNT": 2})"), HasSubstr("COUNT is given twice"));
  EXPECT_THAT(refusal(R"({"count": 9223372036854775808})"), HasSubstr("64-bit INTEGER"));
  EXPECT_THAT(refusal(R"({"count": -99999999999999999999})"), HasSubstr("64-bit INTEGER"));
  EXPECT_THAT(refusal(R"({"price": 9007199254740993})"), HasSubstr("DOUBLE exactly"));
  EXPECT_THAT(refusal(R"({"price": 1e400})"), HasSubstr("1e400"));
  EXPECT_THAT(refusal(R"({"count": "1"})"), HasSubstr(R"(count is INTEGER, and "1" is TEXT)"));
  EXPECT_THAT(refusal(R"({"count": 1.5})"), HasSubstr("1.5 is DOUBLE"));
  EXPECT_THAT(refusal(R"({"bytes": "?"})"), HasSubstr("base64"));
  EXPECT_THAT(refusal(R"({"day": "1/2/2024"})"), HasSubstr("ISO 8601"));
  EXPECT_THAT(refusal("[1]"), HasSubstr("a JSON object"));
}

TEST(Json, BrokenJsonIsRefused) {
  for (const std::string_view json : {"",
                                      "{",
                                      "{} {}",
                                      "{}}",
                                      R"({"a"})",
                                      R"({"a":})",
                                      R"({"a":1,})",
                                      R"({"a":1 "b":2})",
                                      R"({"a":01})",
                                      R"({"a":1.})",
                                      R"({"a":-})",
                                      R"({"a":nul})",
                                      R"({"a":nullx})",
                                      R"({"a":tru})",
                                      R"({"a":[1,]})",
                                      R"({"a":{"b"}})",
                                      R"({"a":[})",
                                      R"({"doc":tru})",
                                      R"({"a":"\x"})",
                                      "{\"a\":\"\xff\"}",
                                      "{'a':1}",
                                      R"({"a":{})",
                                      R"({"a":NaN})"}) {
    EXPECT_THAT(refusal(json), testing::Not(testing::StartsWith("read as"))) << json;
  }
}

TEST(Json, AnEventHasOnlyThePartsThatItCarries) {
  EXPECT_EQ(to_json(Event{}), R"({"event":"synced"})");
  const Event put{EventKind::put, Entry(Tuple{{"id", 2}}, 7), Tuple{{"id", 1}}};
  EXPECT_EQ(to_json(put),
            R"({"event":"put","key":[],"version":7,"tuple":{"id":2},"old":{"id":1}})");
}

TEST(Json, StreamsAndFmtPrintIt) {
  std::ostringstream out;
  out << Value("a") << Tuple{{"id", 1}};
  EXPECT_EQ(out.str(), R"("a"{"id":1})");
  EXPECT_EQ(fmt::format("{} {}", Value(1.0), Tuple{{"id", 1}}), R"(1.0 {"id":1})");
  EXPECT_EQ(to_json(Key{"eu", 7}), R"(["eu",7])");
}

}  // namespace
}  // namespace tuplegrid
