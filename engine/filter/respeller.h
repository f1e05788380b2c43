#pragma once

// The pass over a filter's tokens. It follows brackets and operators far enough to know the type
// of each operand, refuses what a filter may not have, and writes the rest in SQLite's dialect,
// with every field as a numbered column and every constant as a `?`. So no word of the user's
// reaches SQLite, and only the functions that are written here can be called.
//
// respell_conditions.cpp has AND, OR, NOT and the comparisons; respell_values.cpp has operators,
// fields and literals; respell_calls.cpp has functions and CASE.

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "engine/filter/phrase.h"
#include "engine/filter/tokens.h"
#include "engine/filter/typing.h"
#include "engine/value/schema.h"

namespace tuplegrid::engine {

class Respeller {
 public:
  Respeller(const Schema& schema, Tokens& tokens, std::span<const Value> parameters,
            Allowance& allowance);

  /// The whole filter, as a condition. Throws `invalid_filter` or `too_large`.
  Phrase read_filter();

 private:
  Phrase read_expression();
  Phrase read_junction(Phrase::Form form);
  Phrase read_negation();
  Phrase read_predicate();
  Phrase read_test(Phrase subject);
  Phrase read_is(Phrase subject);
  Phrase read_between(Phrase subject);
  Phrase read_in(Phrase subject);
  Phrase read_like(Phrase subject);
  Phrase read_regexp(Phrase subject);
  Phrase comparison(Phrase left, std::string_view sign, Phrase right);
  Phrase row_membership(const Phrase& subject, std::vector<Phrase> rows);
  void expect_after_condition(std::string_view expected);

  Phrase read_sum();
  Phrase read_product();
  Phrase read_arithmetic(std::span<const std::string_view> signs, Phrase (Respeller::*read)());
  Phrase read_concatenation();
  Phrase read_signed();
  Phrase read_path();
  Phrase read_operand();
  Phrase read_bracket();
  Phrase read_name();
  Phrase read_number(bool negative);
  Phrase read_parameter();
  [[noreturn]] void refuse_parameter_count(std::string_view where) const;
  void refuse_if_subquery() const;
  [[noreturn]] void refuse_name(const Token& name) const;
  [[noreturn]] void refuse_as_changing(const Token& name) const;

  Phrase read_call();
  Phrase read_arguments(const Token& name);
  Phrase read_text(std::string_view user);
  Phrase read_numeric(std::string_view user);
  Phrase read_length(const Token& name);
  Phrase read_substring();
  Phrase read_trim();
  Phrase read_extract();
  Phrase read_coalesce();
  Phrase read_nullif();
  Phrase read_case();
  std::vector<Phrase> read_list();
  [[noreturn]] void refuse_function(const Token& name) const;

  /// The phrase, noted as written from `first` to the last token taken.
  Phrase since(const Token& first, Phrase phrase) const {
    phrase.source = tokens_.since(first);
    return phrase;
  }

  static void point_to(std::vector<Phrase>& phrases, std::vector<Phrase*>& pointers) {
    for (Phrase& phrase : phrases) pointers.push_back(&phrase);
  }

  const Schema& schema_;
  Tokens& tokens_;
  Typing typing_;
  std::span<const Value> parameters_;
  Allowance& allowance_;
  std::size_t parameters_read_ = 0;
  std::size_t regexps_ = 0;
  std::size_t open_cases_ = 0;
};

}  // namespace tuplegrid::engine
