#include "engine/filter/names.h"

#include <fmt/format.h>

#include <utility>

#include "engine/filter/characters.h"

namespace tuplegrid::engine {
namespace {

constexpr std::pair<std::string_view, Type> type_names[] = {
    {"BOOLEAN", Type::boolean},    {"BOOL", Type::boolean},
    {"INTEGER", Type::integer},    {"INT", Type::integer},
    {"BIGINT", Type::integer},     {"SMALLINT", Type::integer},
    {"TINYINT", Type::integer},    {"DOUBLE", Type::real},
    {"FLOAT", Type::real},         {"REAL", Type::real},
    {"TEXT", Type::text},          {"VARCHAR", Type::text},
    {"STRING", Type::text},        {"BLOB", Type::blob},
    {"VARBINARY", Type::blob},     {"BYTEA", Type::blob},
    {"DATE", Type::date},          {"TIMESTAMP", Type::timestamp},
    {"DATETIME", Type::timestamp}, {"TIMESTAMPTZ", Type::timestamp},
    {"JSON", Type::json}};

Type read_type_name(Tokens& tokens) {
  const Token& name = tokens.peek();
  for (const auto& [spelling, type] : type_names) {
    if (!tokens.skip(spelling)) continue;
    if (name.is("DOUBLE")) tokens.skip("PRECISION");
    if (name.is("TIMESTAMP") && tokens.skip("WITH")) {
      tokens.expect("TIME");
      tokens.expect("ZONE");
    }
    return type;
  }
  if (tokens.skip("CHARACTER") || tokens.skip("CHAR")) {
    if (tokens.skip("VARYING")) return Type::text;
    tokens.refuse(name.spelling, "CHAR is not supported, since text is never padded; use TEXT");
  }
  if (name.is("DECIMAL") || name.is("DEC") || name.is("NUMERIC")) {
    tokens.refuse(name.spelling,
                  fmt::format("{} is not supported; use DOUBLE, or an INTEGER of the smallest "
                              "unit, such as cents",
                              name.spelling));
  }
  tokens.refuse_next("a type (BOOLEAN, INTEGER, DOUBLE, TEXT, BLOB, DATE, TIMESTAMP or JSON)");
}

}  // namespace

Type read_type(Tokens& tokens) {
  const Token& name = tokens.peek();
  const Type type = read_type_name(tokens);
  if (tokens.peek().is("(")) {
    tokens.refuse(tokens.peek().spelling,
                  fmt::format("a length or precision would not be enforced; write {} without one",
                              tokens.since(name)));
  }
  return type;
}

std::string unknown_field(const Schema& schema, const Token& name) {
  return schema.unknown_field(excerpt(name.content()));
}

}  // namespace tuplegrid::engine
