#include "tuplegrid/tuple.h"

#include <gtest/gtest.h>

#include <limits>

#include "engine/value/schema.h"
#include "tuplegrid/text.h"

namespace tuplegrid {
namespace {

struct Order {
  std::int64_t id = 0;
  std::string symbol;
  std::optional<double> price;
  bool operator==(const Order&) const = default;
};
TUPLEGRID_RECORD(Order, id, symbol, price)

TEST(Values, TakeTheTypeOfWhatTheyAreMadeFrom) {
  const std::vector<Value> values{nullptr, true,   7U,          0.5F,  "text",
                                  Blob{},  Date(), Timestamp(), Json{}};
  for (std::size_t at = 0; at < values.size(); ++at) {
    EXPECT_EQ(values[at].type(), static_cast<Type>(at));
  }
  EXPECT_TRUE(Value(std::optional<int>()).is_null());
}

TEST(Values, OwnTheirBytes) {
  std::string text = "longer than a string keeps in place";
  const Value value = text;
  text.assign(text.size(), 'x');
  EXPECT_EQ(value.as<std::string>(), "longer than a string keeps in place");
}

TEST(Values, ConvertOnlyToWhatCanHoldThem) {
  EXPECT_EQ(Value(300).as<std::int16_t>(), 300);
  EXPECT_EQ(Value(3).as<double>(), 3.0);
  EXPECT_EQ(Value().as<std::optional<int>>(), std::nullopt);
  EXPECT_THROW(Value(300).as<std::uint8_t>(), Error);
  EXPECT_THROW(Value(-1).as<unsigned>(), Error);
  EXPECT_THROW(Value(1.5).as<int>(), Error);
  EXPECT_THROW(Value(1).as<bool>(), Error);
  EXPECT_THROW(Value(1).as<std::string>(), Error);
  EXPECT_THROW(Value().as<int>(), Error);
  EXPECT_THROW(Value{std::numeric_limits<std::uint64_t>::max()}, Error);
}

TEST(Values, AreEqualInTypeAndContentOrExactlyAsNumbers) {
  EXPECT_EQ(Value(2), Value(2.0));
  EXPECT_EQ(Value(0.0), Value(-0.0));
  EXPECT_EQ(Value(), Value());
  EXPECT_NE(Value((std::int64_t{1} << 53) + 1), Value(0x1p53));
  EXPECT_NE(Value(1), Value(true));
  EXPECT_NE(Value("a"), Value(Blob{"a"}));
  EXPECT_NE(Value(""), Value());
}

TEST(Tuples, IgnoreTheCaseAndOrderOfNames) {
  const Tuple tuple{{"Id", 1}, {"note", nullptr}};
  EXPECT_EQ(tuple.get<int>("ID"), 1);
  EXPECT_TRUE(tuple.contains("NOTE"));
  EXPECT_FALSE(tuple.contains("other"));
  EXPECT_THROW(tuple["other"], Error);
  EXPECT_THROW(tuple.field(2), Error);
  EXPECT_EQ(tuple, (Tuple{{"note", nullptr}, {"id", 1}}));
  EXPECT_NE(tuple, (Tuple{{"id", 1}}));
  EXPECT_NE(tuple, (Tuple{{"id", 1}, {"other", nullptr}}));
}

TEST(Tuples, SetAFieldEvenFromOneOfTheirOwn) {
  Tuple tuple{{"a", "longer than a string keeps in place"}};
  tuple.set("b", tuple["a"]).set("A", 1);
  EXPECT_EQ(tuple, (Tuple{{"a", 1}, {"b", "longer than a string keeps in place"}}));
}

TEST(Tuples, ConvertToAndFromDeclaredStructs) {
  const Order order{1, "ACME", std::nullopt};
  EXPECT_EQ(Tuple(order), (Tuple{{"id", 1}, {"symbol", "ACME"}, {"price", nullptr}}));
  EXPECT_TRUE(Tuple(order).as<Order>() == order);
  EXPECT_THROW((Tuple{{"id", 1}}).as<Order>(), Error);
}

TEST(Tuples, FromABagShowTheDeclaredFieldsAndKeepTheIdAsTheirKey) {
  const auto schema = std::make_shared<engine::Schema>(Definition{"bag", {{"word"}, {"added"}}});
  engine::Buffer buffer;
  const std::vector<ValueView> columns{42, "echo"};
  const Entry entry(Tuple(schema, engine::append_row(buffer, columns).bytes()), 1);
  EXPECT_EQ(entry.tuple(), (Tuple{{"word", "echo"}, {"added", nullptr}}));
  EXPECT_EQ(entry.key(), Key{42});

  Tuple copy = entry.tuple();
  EXPECT_EQ(copy.set("added", copy["word"]), (Tuple{{"word", "echo"}, {"added", "echo"}}));
}

}  // namespace
}  // namespace tuplegrid
