#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/filter/characters.h"
#include "engine/filter/functions.h"
#include "engine/filter/names.h"
#include "engine/filter/respeller.h"

namespace tuplegrid::engine {
namespace {

using namespace std::string_view_literals;

constexpr std::array changing_functions = {
    "RANDOM"sv, "RANDOMBLOB"sv,   "RAND"sv,         "NOW"sv,
    "UUID"sv,   "CURRENT_DATE"sv, "CURRENT_TIME"sv, "CURRENT_TIMESTAMP"sv};

constexpr std::array date_functions = {"DATE"sv,     "TIME"sv,      "DATETIME"sv, "TIMESTAMP"sv,
                                       "STRFTIME"sv, "UNIXEPOCH"sv, "JULIANDAY"sv};

// In the order of TrimmedEnds and of InstantPart.
constexpr std::array trimmed_ends = {"LEADING"sv, "TRAILING"sv, "BOTH"sv};
constexpr std::array instant_parts = {"YEAR"sv, "MONTH"sv,  "DAY"sv,
                                      "HOUR"sv, "MINUTE"sv, "SECOND"sv};

Phrase index_of(const Token& word, std::span<const std::string_view> words) {
  const auto is_word = [&](std::string_view one) { return word.is(one); };
  return literal_phrase(std::ranges::find_if(words, is_word) - words.begin());
}

}  // namespace

Phrase Respeller::read_call() {
  const Token& name = tokens_.take();
  tokens_.expect("(");
  refuse_if_subquery();
  Phrase call = read_arguments(name);
  expect_after_condition(")");
  return call;
}

Phrase Respeller::read_arguments(const Token& name) {
  if (name.is("COALESCE")) return read_coalesce();
  if (name.is("NULLIF")) return read_nullif();
  if (name.is("EXTRACT")) return read_extract();
  if (name.is("ABS")) return compose(Kind::number, "abs(", read_numeric("ABS"), ")");
  if (name.is("ROUND")) {
    Phrase call = compose(Kind::number, "round(", read_numeric("ROUND"));
    if (tokens_.skip(",")) call << ", " << read_numeric("ROUND");
    return std::move(call << ")");
  }
  if (name.is("MOD")) {
    Phrase dividend = read_numeric("MOD");
    tokens_.expect(",");
    return compose(Kind::number, "mod(", std::move(dividend), ", ", read_numeric("MOD"), ")");
  }
  if (name.is("UPPER")) return compose(Kind::text, "upper(", read_text("UPPER"), ")");
  if (name.is("LOWER")) return compose(Kind::text, "lower(", read_text("LOWER"), ")");
  if (name.is("SUBSTRING")) return read_substring();
  if (name.is("TRIM")) return read_trim();
  if (name.is("POSITION")) {
    Phrase part = read_text("POSITION");
    tokens_.expect("IN");
    return compose(Kind::number, "position(", std::move(part), ", ", read_text("POSITION"), ")");
  }
  if (name.is("CAST")) {
    Phrase value = read_expression();
    tokens_.expect("AS");
    return typing_.cast(std::move(value), read_type(tokens_));
  }
  if (name.is_among(
          std::array{"CHAR_LENGTH"sv, "CHARACTER_LENGTH"sv, "OCTET_LENGTH"sv, "LENGTH"sv})) {
    return read_length(name);
  }
  refuse_function(name);
}

Phrase Respeller::read_text(std::string_view user) { return typing_.as_text(read_sum(), user); }

Phrase Respeller::read_numeric(std::string_view user) {
  return typing_.as_number(read_expression(), user);
}

Phrase Respeller::read_length(const Token& name) {
  Phrase string = read_sum();
  const bool is_blob = string.kind == Kind::blob;
  if (!is_blob) string = typing_.as_text(std::move(string), name.spelling);
  const bool in_bytes = is_blob || name.is("OCTET_LENGTH");
  return compose(Kind::number, in_bytes ? "octet_length(" : "char_length(", std::move(string), ")");
}

Phrase Respeller::read_substring() {
  Phrase call = compose(Kind::text, "substring(", read_text("SUBSTRING"));
  const bool has_commas = tokens_.skip(",");
  if (!has_commas) tokens_.expect("FROM");
  call << ", " << read_numeric("SUBSTRING");
  if (tokens_.skip(has_commas ? "," : "FOR")) call << ", " << read_numeric("SUBSTRING");
  return std::move(call << ")");
}

Phrase Respeller::read_trim() {
  const bool names_ends = tokens_.peek().is_among(trimmed_ends) && !tokens_.peek(1).is(")");
  Phrase ends = names_ends ? index_of(tokens_.take(), trimmed_ends)
                           : literal_phrase(static_cast<int>(TrimmedEnds::both));
  Phrase unwanted = literal_phrase(" ");
  const bool starts_with_from = tokens_.skip("FROM");
  Phrase text = read_text("TRIM");
  if (!starts_with_from && (names_ends || tokens_.peek().is("FROM"))) {
    tokens_.expect("FROM");
    unwanted = std::exchange(text, read_text("TRIM"));
  }
  return compose(Kind::text, "trim_ends(", std::move(ends), ", ", std::move(unwanted), ", ",
                 std::move(text), ")");
}

Phrase Respeller::read_extract() {
  if (!tokens_.peek().is_among(instant_parts)) {
    tokens_.refuse_next("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
  }
  Phrase part = index_of(tokens_.take(), instant_parts);
  tokens_.expect("FROM");
  return compose(Kind::number, "extract(", std::move(part), ", ",
                 typing_.as_instant(read_sum(), "EXTRACT"), ")");
}

Phrase Respeller::read_coalesce() {
  std::vector<Phrase> values = read_list();
  if (values.size() == 1) tokens_.refuse_next(",");
  std::vector<Phrase*> alternatives;
  point_to(values, alternatives);
  const Kind kind = typing_.unify(alternatives);
  Chain chain("coalesce(", std::move(values.front()));
  for (std::size_t at = 1; at < values.size(); ++at) chain.add(", ", std::move(values[at]));
  return chain.finish(kind);
}

Phrase Respeller::read_nullif() {
  Phrase value = typing_.as_value(read_expression());
  tokens_.expect(",");
  Phrase unwanted = read_expression();
  typing_.make_comparable(std::array{&value, &unwanted});
  const Kind kind = value.kind;
  return compose(kind, "nullif(", counted(std::move(value)), ", ", std::move(unwanted), ")");
}

Phrase Respeller::read_case() {
  const Token& word = tokens_.take();
  if (++open_cases_ > max_bracket_levels) {
    tokens_.refuse_as_too_large(
        word.spelling,
        fmt::format("CASE is nested past the limit of {} levels", max_bracket_levels));
  }
  std::optional<Phrase> subject;
  if (!tokens_.peek().is("WHEN")) subject = typing_.as_value(read_expression());
  std::vector<Phrase> tests;
  std::vector<Phrase> results;
  tokens_.expect("WHEN");
  do {
    tests.push_back(subject ? read_expression() : typing_.as_condition(read_expression()));
    expect_after_condition("THEN");
    results.push_back(read_expression());
  } while (tokens_.skip("WHEN"));
  results.push_back(tokens_.skip("ELSE") ? read_expression() : literal_phrase(nullptr));
  expect_after_condition("END");
  --open_cases_;

  std::vector<Phrase*> alternatives;
  point_to(results, alternatives);
  Phrase choice = compose(typing_.unify(alternatives), "(CASE ");
  if (subject) {
    std::vector<Phrase*> compared = {&*subject};
    point_to(tests, compared);
    typing_.make_comparable(compared);
    choice << std::move(*subject);
  }
  for (std::size_t at = 0; at < tests.size(); ++at) {
    choice << " WHEN " << std::move(tests[at]) << " THEN " << std::move(results[at]);
  }
  return std::move(choice << " ELSE " << std::move(results.back()) << " END)");
}

std::vector<Phrase> Respeller::read_list() {
  std::vector<Phrase> items;
  do items.push_back(read_expression());
  while (tokens_.skip(","));
  return items;
}

void Respeller::refuse_function(const Token& name) const {
  const bool reads_clock =
      name.is_among(date_functions) && (tokens_.peek().is(")") || tokens_.peek().is("'NOW'"));
  if (reads_clock || name.is_among(changing_functions)) refuse_as_changing(name);
  const char* const hint =
      name.is_among(date_functions)
          ? "for dates there are DATE '…', TIMESTAMP '…', CAST and EXTRACT"
          : "there are ABS, CAST, CHAR_LENGTH, COALESCE, EXTRACT, LOWER, MOD, NULLIF, "
            "OCTET_LENGTH, POSITION, ROUND, SUBSTRING, TRIM and UPPER";
  tokens_.refuse(name.spelling,
                 fmt::format("there is no function {}; {}", excerpt(name.spelling), hint));
}

}  // namespace tuplegrid::engine
