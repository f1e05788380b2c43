#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/filter/characters.h"
#include "engine/filter/names.h"
#include "engine/filter/respeller.h"
#include "engine/value/calendar.h"
#include "engine/value/validity.h"

namespace tuplegrid::engine {
namespace {

using namespace std::string_view_literals;

constexpr std::array sum_signs = {"+"sv, "-"sv};
constexpr std::array product_signs = {"*"sv, "/"sv, "%"sv};

constexpr std::array changing_words = {"CURRENT_DATE"sv,   "CURRENT_TIME"sv, "CURRENT_TIMESTAMP"sv,
                                       "LOCALTIME"sv,      "CURRENT_USER"sv, "SESSION_USER"sv,
                                       "LOCALTIMESTAMP"sv, "SYSTEM_USER"sv};

constexpr std::array joining_words = {"AND"sv,  "OR"sv,   "NOT"sv,  "IS"sv,  "IN"sv,     "LIKE"sv,
                                      "WHEN"sv, "THEN"sv, "ELSE"sv, "END"sv, "BETWEEN"sv};

bool is_arrow(const Token& token) { return token.is("->") || token.is("->>"); }

}  // namespace

Phrase Respeller::read_sum() { return read_arithmetic(sum_signs, &Respeller::read_product); }

Phrase Respeller::read_product() {
  return read_arithmetic(product_signs, &Respeller::read_concatenation);
}

Phrase Respeller::read_arithmetic(std::span<const std::string_view> signs,
                                  Phrase (Respeller::*read)()) {
  const Token& first = tokens_.peek();
  Phrase operand = (this->*read)();
  if (!tokens_.peek().is_among(signs)) return operand;
  Chain chain("(", typing_.as_number(std::move(operand), "arithmetic"));
  while (tokens_.peek().is_among(signs)) {
    const std::string_view sign = tokens_.take().spelling;
    chain.add(sign, typing_.as_number((this->*read)(), "arithmetic"));
  }
  return since(first, chain.finish(Kind::number));
}

Phrase Respeller::read_concatenation() {
  const Token& first = tokens_.peek();
  Phrase operand = read_signed();
  if (!tokens_.peek().is("||")) return operand;
  const auto spelt = [&](Phrase piece) {
    if (piece.kind == Kind::number || piece.kind == Kind::any) return piece;
    if (piece.kind == Kind::boolean || piece.kind == Kind::date || piece.kind == Kind::timestamp) {
      return typing_.cast(std::move(piece), Type::text);
    }
    return typing_.as_text(std::move(piece), "||");
  };
  Chain chain("concatenate(", spelt(std::move(operand)));
  while (tokens_.skip("||")) chain.add(", ", spelt(read_signed()));
  return since(first, chain.finish(Kind::text));
}

Phrase Respeller::read_signed() {
  const Token& first = tokens_.peek();
  if (!first.is_among(sum_signs)) return read_path();
  bool negative = false;
  while (tokens_.peek().is_among(sum_signs)) negative ^= tokens_.take().is("-");
  if (tokens_.peek().kind == TokenKind::number) return since(first, read_number(negative));
  if (!negative) return read_path();
  return since(first, compose(Kind::number, "(-", typing_.as_number(read_path(), "a minus"), ")"));
}

// The arrows bind tightest of all. SQLite would read `'x' || doc ->> 'a'` from left to right.
Phrase Respeller::read_path() {
  const Token& first = tokens_.peek();
  Phrase operand = since(first, read_operand());
  if (!is_arrow(tokens_.peek())) return operand;
  typing_.require(operand, {Kind::json, Kind::text, Kind::any}, tokens_.peek().spelling, "JSON");
  std::vector<std::pair<std::string_view, Phrase>> steps;
  while (is_arrow(tokens_.peek())) {
    const std::string_view arrow = tokens_.take().spelling;
    const Token& start = tokens_.peek();
    Phrase step = since(start, read_operand());
    typing_.require(step, {Kind::text, Kind::number, Kind::any}, arrow, "a name, index or path");
    steps.emplace_back(arrow, compose(Kind::any, "json_step(", std::move(step), ")"));
  }
  Chain chain("(", compose(Kind::json, "json_document(", std::move(operand), ", ",
                           literal_phrase(std::ssize(steps)), ")"));
  for (auto& [arrow, step] : steps) chain.add(arrow, std::move(step));
  return since(first, chain.finish(steps.back().first == "->" ? Kind::json : Kind::any));
}

Phrase Respeller::read_operand() {
  const Token& token = tokens_.peek();
  if (token.is_name()) return read_name();
  if (token.kind == TokenKind::number) return read_number(false);
  if (token.kind == TokenKind::text) return literal_phrase(tokens_.take().content());
  if (token.kind == TokenKind::blob) return literal_phrase(Blob{tokens_.take().content()});
  if (token.is("?")) return read_parameter();
  if (token.is("(")) return read_bracket();
  tokens_.refuse_next("a field or a value");
}

Phrase Respeller::read_bracket() {
  tokens_.expect("(");
  refuse_if_subquery();
  std::vector<Phrase> items = read_list();
  expect_after_condition(")");
  if (items.size() == 1) return std::move(items.front());
  if (items.size() > max_fields) {
    tokens_.refuse_as_too_large(items[max_fields].source,
                                fmt::format("a row is past the limit of {} values", max_fields));
  }
  for (Phrase& item : items) item = typing_.as_value(std::move(item));
  const bool reads_fields = std::ranges::any_of(items, &Phrase::reads_fields);
  return {.form = Phrase::Form::row, .reads_fields = reads_fields, .items = std::move(items)};
}

// Where an operand must stand, a word is a field unless what follows says otherwise. Only NULL,
// NOT and CASE always need quotes.
Phrase Respeller::read_name() {
  const Token& name = tokens_.peek();
  const Token& next = tokens_.peek(1);
  if (tokens_.skip("NULL")) return literal_phrase(nullptr);
  if (name.is("CASE")) return read_case();
  if (name.is("NOT")) tokens_.refuse(name.spelling, "NOT can't stand here; put it in brackets");
  if (name.kind == TokenKind::word && next.is("(") && !name.is_among(joining_words)) {
    return read_call();
  }
  tokens_.take();
  if ((name.is("DATE") || name.is("TIMESTAMP")) && (next.kind == TokenKind::text || next.is("?"))) {
    Phrase text = since(next, read_operand());
    const ValueView value = *text.literal();
    if (name.is("DATE") && value.type() == Type::text && !parse_date(value.bytes())) {
      tokens_.refuse(next.spelling, fmt::format("{} is not a valid DATE; write it as '2024-02-29'",
                                                excerpt(next.spelling)));
    }
    return typing_.cast(std::move(text), name.is("DATE") ? Type::date : Type::timestamp);
  }
  if (const auto column = schema_.find(name.content())) {
    return field_phrase(*column, schema_.type(*column));
  }
  if (name.is("TRUE") || name.is("FALSE")) return literal_phrase(name.is("TRUE"));
  if (name.is("UNKNOWN")) return literal_phrase(nullptr);
  refuse_name(name);
}

Phrase Respeller::read_number(bool negative) {
  const std::string text = fmt::format("{}{}", negative ? "-" : "", tokens_.take().spelling);
  std::int64_t integer = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
  if (error == std::errc() && end == text.data() + text.size()) return literal_phrase(integer);
  // SQLite's own reading can be off in the last bit, and then misses the double that was stored.
  double real = 0;
  if (!absl::SimpleAtod(text, &real)) tokens_.refuse_next("a number");
  return literal_phrase(real);
}

Phrase Respeller::read_parameter() {
  const std::string_view mark = tokens_.take().spelling;
  const std::size_t number = ++parameters_read_;
  if (number > parameters_.size()) refuse_parameter_count(mark);
  const Value& parameter = parameters_[number - 1];
  if (const char* const flaw = flaw_in(parameter)) {
    tokens_.refuse(mark, fmt::format("parameter {} {}", number, flaw));
  }
  return literal_phrase(parameter);
}

void Respeller::refuse_parameter_count(std::string_view where) const {
  const auto counted = [](std::size_t count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  tokens_.refuse(where, fmt::format("each ? takes one parameter, but this has {} and {}",
                                    counted(tokens_.count("?"), "mark"),
                                    counted(parameters_.size(), "parameter")));
}

void Respeller::refuse_if_subquery() const {
  const Token& word = tokens_.peek();
  if (!word.is("SELECT") && !word.is("VALUES") && !word.is("WITH")) return;
  if (schema_.find(word.spelling)) return;
  tokens_.refuse(word.spelling, "a filter can't have a subquery; pass its values as parameters");
}

void Respeller::refuse_name(const Token& name) const {
  const std::string_view where = name.spelling;
  if (name.is_among(changing_words)) refuse_as_changing(name);
  if (name.is_among(joining_words)) {
    tokens_.refuse(where, fmt::format("expected a field or a value but found {}", where));
  }
  if (name.is("SELECT") || name.is("WHERE")) {
    tokens_.refuse(where, "a filter is only the condition that follows WHERE");
  }
  if (name.is("INTERVAL") || name.is("TIME")) {
    if (tokens_.peek().kind == TokenKind::text) {
      tokens_.refuse(where, fmt::format("there is no {} type, and no date arithmetic; compare "
                                        "with a date, or use EXTRACT",
                                        where));
    }
  }
  std::string reason = unknown_field(schema_, name);
  if (name.kind == TokenKind::quoted_name) {
    reason += fmt::format(" (double quotes name a field; text goes in single quotes: '{}')",
                          excerpt(name.content()));
  } else if (where.starts_with("‘") || where.starts_with("“")) {
    reason += " (text goes in straight single quotes)";
  }
  tokens_.refuse(where, reason);
}

void Respeller::refuse_as_changing(const Token& name) const {
  tokens_.refuse(name.spelling,
                 fmt::format("{} can change while the entry doesn't, so a filter can't have it; "
                             "pass the value as a parameter",
                             name.spelling));
}

}  // namespace tuplegrid::engine
