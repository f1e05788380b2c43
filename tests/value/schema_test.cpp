#include "engine/value/schema.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

using Columns = std::vector<Column>;

const std::vector<Field> fields{{"id", Type::integer}, {"Region"}, {"order", Type::json}};

std::string refusal_of(const Definition& definition) {
  try {
    return "accepted " + Schema(definition).name();
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Schemas, SpellNamesAsDeclaredRequireTheKeyAndKeepEachIndexOnce) {
  const Schema schema({"orders", fields, {"REGION", "id"}, {.indexes = {{{"ID"}}, {{"id"}}}}});
  EXPECT_EQ(schema.definition().key, (std::vector<std::string>{"Region", "id"}));
  EXPECT_TRUE(schema.definition().options.indexes == std::vector<Index>{{{"id"}}});
  EXPECT_TRUE(schema.columns()[1].required);
  EXPECT_TRUE(std::ranges::equal(schema.key(), Columns{1, 0}));
  EXPECT_TRUE(std::ranges::equal(schema.distribution(), Columns{1, 0}));
  EXPECT_EQ(to_declaration(schema.definition()),
            R"(id INTEGER, Region TEXT, "order" JSON, PRIMARY KEY (Region, id))");
}

TEST(Schemas, OfABagStartWithItsId) {
  const Schema schema({"bag", fields});
  EXPECT_EQ(schema.find("_ID"), 0);
  EXPECT_EQ(schema.find("region"), 2);
  EXPECT_EQ(schema.find("other"), std::nullopt);
  EXPECT_TRUE(std::ranges::equal(schema.key(), Columns{0}));
  EXPECT_TRUE(schema.distribution().empty());
}

TEST(Schemas, SuggestTheNearestFieldOrListThemAll) {
  const Schema schema({"orders", fields});
  EXPECT_EQ(schema.unknown_field("regoin"), "orders has no field regoin; did you mean Region?");
  EXPECT_EQ(schema.unknown_field("quantity"),
            R"(orders has no field quantity; it has id, Region, "order")");
}

TEST(Schemas, NameWhatTheyRefuse) {
  EXPECT_EQ(refusal_of({"a", {}}), "a space needs at least one field");
  EXPECT_EQ(refusal_of({"a", {{"x"}, {"X"}}}), "the field X is declared twice");
  EXPECT_EQ(refusal_of({"a", {{"x", Type::null}}}), "x has no type");
  EXPECT_EQ(refusal_of({"a", fields, {"id", "ID"}}), "the field ID is listed twice");
  EXPECT_EQ(refusal_of({"a", fields, {}, {.indexes = {{}}}}), "an index needs at least one field");
  EXPECT_EQ(refusal_of({"a", fields, {}, {.distribute_by = {"_id"}}}),
            "a bag can't be distributed by _id");
}

}  // namespace
}  // namespace tuplegrid::engine
