#include "engine/filter/declaration.h"

#include "tests/filter/sample.h"

namespace tuplegrid::engine {
namespace {

std::string tidied(std::string_view text) { return to_declaration(parse_declaration(text)); }

void expect_refused(std::string_view text, int position, std::string_view hint) {
  SCOPED_TRACE(text);
  const std::string message = error_of([&] { parse_declaration(text); });
  EXPECT_TRUE(says(message, "invalid_definition: in the declaration at character " +
                                std::to_string(position) + ": "));
  EXPECT_TRUE(says(message, hint));
}

TEST(Declaration, HasFieldsAndAKey) {
  const Definition definition = parse_declaration(
      "id INTEGER, region text not null, note TEXT NULL, PRIMARY KEY (region, id)");
  EXPECT_EQ(definition.fields, (std::vector<Field>{{"id", Type::integer, false},
                                                   {"region", Type::text, true},
                                                   {"note", Type::text, false}}));
  EXPECT_EQ(definition.key, (std::vector<std::string>{"region", "id"}));
  EXPECT_EQ(parse_declaration("id INT NOT NULL PRIMARY KEY").key, std::vector<std::string>{"id"});
  EXPECT_TRUE(parse_declaration("id INT").key.empty());
}

TEST(Declaration, TakesTheUsualAliases) {
  EXPECT_EQ(tidied("a BOOL, b BIGINT, c FLOAT, d DOUBLE PRECISION, e VARCHAR, f CHARACTER VARYING, "
                   "g BYTEA, h DATETIME, i TIMESTAMP WITH TIME ZONE"),
            "a BOOLEAN, b INTEGER, c DOUBLE, d DOUBLE, e TEXT, f TEXT, g BLOB, h TIMESTAMP, "
            "i TIMESTAMP");
}

TEST(Declaration, TakesKeywordsAsNames) {
  EXPECT_EQ(
      parse_declaration("primary INT, key INT, check INT, unique INT, date DATE, default INT, "
                        "constraint INT, PRIMARY KEY (key)")
          .fields.size(),
      7);
}

TEST(Declaration, ReadsBackWhatIsWritten) {
  for (const char* text :
       {"id INTEGER PRIMARY KEY, a BOOLEAN NOT NULL, b DOUBLE, c BLOB, d DATE, e TIMESTAMP, f JSON",
        R"("unit price" DOUBLE, "a""b" TEXT, "order" INTEGER, PRIMARY KEY ("order", "a""b"))"}) {
    EXPECT_EQ(tidied(text), text);
  }
}

TEST(Declaration, RefusesWhatWouldNotBeHonoured) {
  expect_refused("price DECIMAL(10, 2)", 7, "DECIMAL is not supported");
  expect_refused("name VARCHAR(20)", 13, "write VARCHAR without one");
  expect_refused("name CHAR(2)", 6, "use TEXT");
  expect_refused("a INT CHECK (a > 0)", 7, "CHECK is not supported");
  expect_refused("a INT NOT NULL DEFAULT 0", 16, "DEFAULT is not supported");
  expect_refused("a INT UNIQUE", 7, "UNIQUE is not supported");
  expect_refused("a INT, UNIQUE (a)", 8, "UNIQUE is not supported");
  expect_refused("a INT PRIMARY KEY AUTOINCREMENT", 19, "AUTOINCREMENT is not supported");
  expect_refused("a INT, FOREIGN KEY (a) REFERENCES b", 8, "FOREIGN KEY is not supported");
  expect_refused("a INT, CONSTRAINT k PRIMARY KEY (a)", 8, "CONSTRAINT is not supported");
}

TEST(Declaration, PointsAtMistakes) {
  expect_refused("", 1, "expected a field's name");
  expect_refused("a INT,", 7, "expected a field's name");
  expect_refused("a", 2, "expected a type");
  expect_refused("a INTEGRE", 3, "found INTEGRE");
  expect_refused("unit-price INT", 5, "double quotes");
  expect_refused("a INT b INT", 7, "a comma");
  expect_refused("a INT PRIMARY KEY, b INT PRIMARY KEY", 26, "PRIMARY KEY (a, b)");
  expect_refused("a INT NULL PRIMARY KEY", 7, "can't be NULL");
}

TEST(Order, HasFieldsWithDirections) {
  const auto schema = schema_of("order INT, \"due at\" DATE");
  const auto terms = parse_order_by(*schema, "ORDER desc, \"due at\" ASC, _id");
  ASSERT_EQ(terms.size(), 3);
  EXPECT_TRUE(terms[0].column == 1 && terms[0].type == Type::integer && terms[0].descending);
  EXPECT_TRUE(terms[1].column == 2 && terms[1].type == Type::date && !terms[1].descending);
  EXPECT_TRUE(terms[2].column == 0 && !terms[2].descending);
  EXPECT_TRUE(parse_order_by(*schema, " ").empty());
}

TEST(Order, RefusesAnythingElse) {
  const auto schema = schema_of("priority INT");
  const auto refusal = [&](const char* text) {
    return error_of([&] { parse_order_by(*schema, text); });
  };
  EXPECT_EQ(refusal("priorty"),
            "invalid_filter: in the order at character 1: sample has no field priorty; did you "
            "mean priority?");
  EXPECT_TRUE(says(refusal("priority + 1"), "character 10: expected ASC, DESC or a comma"));
  EXPECT_TRUE(says(refusal("ABS(priority)"), "not functions"));
  EXPECT_TRUE(says(refusal("priority, priority DESC"), "listed twice"));
  EXPECT_TRUE(says(refusal("priority,"), "expected a field's name"));
}

}  // namespace
}  // namespace tuplegrid::engine
