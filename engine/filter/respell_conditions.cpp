#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/filter/functions.h"
#include "engine/filter/patterns.h"
#include "engine/filter/respeller.h"

namespace tuplegrid::engine {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t max_in_values = 10'000;
constexpr std::size_t all_regexps_bytes = std::size_t{512} << 20;

constexpr std::array comparison_signs = {"="sv,  "<"sv,  ">"sv,  "<="sv,
                                         ">="sv, "<>"sv, "!="sv, "=="sv};

constexpr std::array clauses = {"ORDER"sv,  "GROUP"sv, "HAVING"sv, "LIMIT"sv,     "OFFSET"sv,
                                "WINDOW"sv, "UNION"sv, "EXCEPT"sv, "INTERSECT"sv, "FETCH"sv};

bool is_literal(const Phrase& phrase) { return phrase.literal() != nullptr; }

const Value* literal_text(const Phrase& phrase) {
  const Value* const value = phrase.literal();
  return value != nullptr && value->type() == Type::text ? value : nullptr;
}

// Does now what would fail on every row later, so that the filter is refused with a position.
template <class Action>
auto up_front(const Tokens& tokens, const Phrase& phrase, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    tokens.refuse(phrase.source, error.what());
  }
}

Phrase tested_by(std::shared_ptr<const Matcher> matcher, Phrase subject) {
  return compose(Kind::boolean, "test(", argument_phrase(Kind::null, std::move(matcher)), ", ",
                 std::move(subject), ")");
}

Phrase junction(Phrase::Form form, std::vector<Phrase> items) {
  if (items.size() == 1 && form != Phrase::Form::is_true) return std::move(items.front());
  const bool reads_fields = std::ranges::any_of(items, &Phrase::reads_fields);
  return {
      .form = form, .kind = Kind::boolean, .reads_fields = reads_fields, .items = std::move(items)};
}

}  // namespace

Respeller::Respeller(const Schema& schema, Tokens& tokens, std::span<const Value> parameters,
                     Allowance& allowance)
    : schema_(schema),
      tokens_(tokens),
      typing_(schema, tokens),
      parameters_(parameters),
      allowance_(allowance) {}

Phrase Respeller::read_filter() {
  Phrase condition = tokens_.at_end() ? junction(Phrase::Form::all, {}) : read_expression();
  if (!tokens_.at_end()) expect_after_condition("AND, OR or the end");
  if (parameters_read_ < parameters_.size()) refuse_parameter_count(tokens_.peek().spelling);
  return typing_.as_condition(std::move(condition));
}

void Respeller::expect_after_condition(std::string_view expected) {
  if (tokens_.skip(expected)) return;
  const Token& next = tokens_.peek();
  if (next.is_among(clauses)) {
    tokens_.refuse(next.spelling,
                   fmt::format("{} can't follow the condition; a filter is only what follows "
                               "WHERE, and an order or a limit is given separately",
                               next.spelling));
  }
  if (next.is_among(comparison_signs)) {
    tokens_.refuse(next.spelling, "comparisons can't be chained; join them with AND or OR");
  }
  if (next.is("COLLATE") || next.is("ILIKE")) {
    tokens_.refuse(next.spelling,
                   fmt::format("{} is not supported; to ignore case, use LOWER(…)", next.spelling));
  }
  tokens_.refuse_next(expected);
}

Phrase Respeller::read_expression() { return read_junction(Phrase::Form::any); }

Phrase Respeller::read_junction(Phrase::Form form) {
  const bool is_any = form == Phrase::Form::any;
  const std::string_view word = is_any ? "OR" : "AND";
  const auto read = [&] { return is_any ? read_junction(Phrase::Form::all) : read_negation(); };
  const Token& first = tokens_.peek();
  Phrase item = read();
  if (!tokens_.peek().is(word)) return item;
  std::vector<Phrase> items;
  items.reserve(4);
  items.push_back(typing_.as_condition(std::move(item)));
  while (tokens_.skip(word)) items.push_back(typing_.as_condition(read()));
  return since(first, junction(form, std::move(items)));
}

Phrase Respeller::read_negation() {
  const Token& first = tokens_.peek();
  if (!first.is("NOT")) return read_predicate();
  bool negated = false;
  while (tokens_.skip("NOT")) negated = !negated;
  Phrase condition = typing_.as_condition(read_predicate());
  condition.kind = Kind::boolean;
  return since(first, negated ? negation(std::move(condition)) : std::move(condition));
}

Phrase Respeller::read_predicate() {
  const Token& first = tokens_.peek();
  Phrase phrase = since(first, read_test(read_sum()));
  if (tokens_.skip("IS")) return since(first, read_is(std::move(phrase)));
  return phrase;
}

Phrase Respeller::read_test(Phrase subject) {
  if (tokens_.peek().is_among(comparison_signs)) {
    const std::string_view sign = tokens_.take().spelling;
    return comparison(std::move(subject), sign, read_sum());
  }
  if (tokens_.skip("IS")) return read_is(std::move(subject));
  const bool negated = tokens_.skip("NOT");
  if (tokens_.skip("BETWEEN")) {
    subject = read_between(std::move(subject));
  } else if (tokens_.skip("IN")) {
    subject = read_in(std::move(subject));
  } else if (tokens_.skip("LIKE")) {
    subject = read_like(std::move(subject));
  } else if (tokens_.skip("REGEXP")) {
    subject = read_regexp(std::move(subject));
  } else if (negated) {
    tokens_.refuse_next("BETWEEN, IN, LIKE or REGEXP after NOT");
  }
  return negated ? negation(std::move(subject)) : std::move(subject);
}

Phrase Respeller::read_is(Phrase subject) {
  bool negated = tokens_.skip("NOT");
  const auto is = [](Phrase tested, ValueView value) {
    return compose(Kind::boolean, "(", std::move(tested), " IS ", literal_phrase(value), ")");
  };
  if (tokens_.skip("NULL")) {
    if (subject.form != Phrase::Form::row) {
      subject = is(std::move(subject), nullptr);
    } else {
      // A row IS NULL if all its values are, and IS NOT NULL if none is.
      for (Phrase& item : subject.items) {
        const std::string_view source = item.source;
        item = is(std::move(item), nullptr);
        item.negated = negated;
        item.source = source;
      }
      return junction(Phrase::Form::all, std::move(subject.items));
    }
  } else if (tokens_.skip("UNKNOWN")) {
    subject = is(typing_.as_condition(std::move(subject)), nullptr);
  } else if (tokens_.peek().is("TRUE") || tokens_.peek().is("FALSE")) {
    const bool wanted = tokens_.take().is("TRUE");
    if (subject.field && subject.kind == Kind::boolean) {
      subject = is(std::move(subject), wanted);
    } else {
      std::vector<Phrase> condition;
      condition.push_back(typing_.as_condition(std::move(subject)));
      if (!wanted) condition.front() = negation(std::move(condition.front()));
      subject = junction(Phrase::Form::is_true, std::move(condition));
    }
  } else if (tokens_.peek().is("DISTINCT") && tokens_.peek(1).is("FROM")) {
    tokens_.take();
    tokens_.take();
    negated = !negated;
    subject = comparison(std::move(subject), " IS ", read_sum());
  } else {
    subject = comparison(std::move(subject), " IS ", read_sum());
  }
  return negated ? negation(std::move(subject)) : std::move(subject);
}

Phrase Respeller::read_between(Phrase subject) {
  Phrase low = read_sum();
  tokens_.expect("AND");
  Phrase high = read_sum();
  typing_.make_comparable(std::array{&subject, &low, &high});
  return compose(Kind::boolean, "(", std::move(subject), " BETWEEN ", std::move(low), " AND ",
                 std::move(high), ")");
}

Phrase Respeller::read_in(Phrase subject) {
  tokens_.expect("(");
  refuse_if_subquery();
  if (tokens_.skip(")")) return literal_phrase(false);
  std::vector<Phrase> values = read_list();
  expect_after_condition(")");
  if (values.size() > max_in_values) {
    tokens_.refuse_as_too_large(values[max_in_values].source,
                                fmt::format("an IN list of {} values is past the limit of {}",
                                            values.size(), max_in_values));
  }
  if (subject.form == Phrase::Form::row) return row_membership(subject, std::move(values));
  std::vector<Phrase*> compared = {&subject};
  point_to(values, compared);
  typing_.make_comparable(compared);
  if (!subject.field && std::ranges::all_of(values, is_literal)) {
    std::vector<Value> members;
    for (const Phrase& value : values) members.push_back(*value.literal());
    return tested_by(make_value_set(std::move(members)), std::move(subject));
  }
  Phrase test = compose(Kind::boolean, "(", std::move(subject), " IN (");
  for (Phrase& value : values)
    test << (&value == &values.front() ? "" : ",") << counted(std::move(value));
  test << "))";
  return test;
}

// The subject is repeated for each row, which costs little only as long as it is just fields.
Phrase Respeller::row_membership(const Phrase& subject, std::vector<Phrase> rows) {
  if (!std::ranges::all_of(subject.items, [](const Phrase& item) { return bool(item.field); })) {
    tokens_.refuse(subject.source, "a row before IN can only hold fields; use = and OR");
  }
  for (Phrase& row : rows) {
    const std::string_view source = row.source;
    row = comparison(subject, "=", std::move(row));
    row.source = source;
  }
  return junction(Phrase::Form::any, std::move(rows));
}

Phrase Respeller::read_like(Phrase subject) {
  subject = typing_.as_text(std::move(subject), "LIKE");
  Phrase pattern = typing_.as_text(read_sum(), "LIKE");
  if (tokens_.skip("ESCAPE")) {
    Phrase escape = typing_.as_text(read_sum(), "ESCAPE");
    if (literal_text(pattern) && literal_text(escape)) {
      pattern = literal_phrase(up_front(tokens_, escape, [&] {
        return apply_escape(pattern.literal()->view().bytes(), escape.literal()->view().bytes());
      }));
    } else {
      pattern = compose(Kind::text, "escaped(", std::move(pattern), ", ", std::move(escape), ")");
    }
  }
  return compose(Kind::boolean, "(", std::move(subject), " LIKE ", std::move(pattern), ")");
}

Phrase Respeller::read_regexp(Phrase subject) {
  subject = typing_.as_text(std::move(subject), "REGEXP");
  Phrase pattern = typing_.as_text(read_sum(), "REGEXP");
  const Value* const text = literal_text(pattern);
  if (text == nullptr) {
    return compose(Kind::boolean, "matches_regexp(", std::move(subject), ", ", std::move(pattern),
                   ")");
  }
  if (regexps_ == 0) regexps_ = tokens_.count("REGEXP");
  const auto compile = [&] {
    return compile_regexp(text->view().bytes(),
                          std::min(all_regexps_bytes / regexps_, max_regexp_bytes), allowance_);
  };
  return tested_by(up_front(tokens_, pattern, compile), std::move(subject));
}

Phrase Respeller::comparison(Phrase left, std::string_view sign, Phrase right) {
  typing_.make_comparable(std::array{&left, &right});
  const bool is_equation = sign == "=" && left.form == Phrase::Form::value && left.reads_fields &&
                           !left.field && is_literal(right);
  Phrase phrase = compose(Kind::boolean, "(", std::move(left), sign, std::move(right), ")");
  phrase.is_equation = is_equation;
  return phrase;
}

}  // namespace tuplegrid::engine
