#include "engine/filter/declaration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/filter/characters.h"
#include "engine/filter/names.h"
#include "engine/filter/tokens.h"

namespace tuplegrid::engine {
namespace {

// Room for the most fields with the longest names, each listed in the key too.
constexpr std::size_t max_list_bytes = std::size_t{1} << 20;

constexpr std::array not_honoured = {
    "CHECK", "DEFAULT",    "UNIQUE",   "REFERENCES",    "COLLATE",        "GENERATED",
    "AS",    "CONSTRAINT", "IDENTITY", "AUTOINCREMENT", "AUTO_INCREMENT", "UNSIGNED"};

Tokens tokens_of(std::string_view text, std::string_view subject, ErrorCode code) {
  if (text.size() > max_list_bytes) {
    throw Error(ErrorCode::too_large,
                fmt::format("the {} of {} bytes is past the limit of 1 MiB", subject, text.size()));
  }
  return {text, subject, code};
}

const Token& read_name(Tokens& tokens) {
  if (!tokens.peek().is_name()) tokens.refuse_next("a field's name");
  return tokens.take();
}

class DeclarationReader {
 public:
  explicit DeclarationReader(std::string_view text)
      : tokens_(tokens_of(text, "declaration", ErrorCode::invalid_definition)) {}

  Definition read() {
    do read_element();
    while (tokens_.skip(","));
    if (!tokens_.at_end()) tokens_.refuse_next("NOT NULL, PRIMARY KEY or a comma");
    return std::move(definition_);
  }

 private:
  void read_element() {
    if (skip_primary_key()) return read_key();
    // A field may be called "check" or "unique", but then a type follows.
    const Token& first = tokens_.peek();
    const Token& second = tokens_.peek(1);
    if (first.is("FOREIGN") && second.is("KEY")) refuse_clause("FOREIGN KEY");
    const bool is_constraint = tokens_.peek(3).is("(") || tokens_.peek(4).is("(");
    if (first.is("CONSTRAINT") && is_constraint && !tokens_.peek(2).is(",")) {
      refuse_clause("CONSTRAINT");
    }
    if (second.is("(")) refuse_if_not_honoured();
    read_field();
  }

  void read_field() {
    Field field{.name = read_name(tokens_).content()};
    if (tokens_.peek().is("-")) {
      tokens_.refuse(tokens_.peek().spelling, "a name with a hyphen goes in double quotes");
    }
    field.type = read_type(tokens_);
    std::string_view nullable;
    bool is_key = false;
    while (true) {
      if (tokens_.skip("NOT")) {
        tokens_.expect("NULL");
        field.required = true;
      } else if (tokens_.peek().is("NULL")) {
        nullable = tokens_.take().spelling;
      } else if (skip_primary_key()) {
        definition_.key = {field.name};
        is_key = true;
      } else {
        break;
      }
    }
    refuse_if_not_honoured();
    if (!nullable.empty() && (field.required || is_key)) {
      tokens_.refuse(nullable, "a field that is NOT NULL or the PRIMARY KEY can't be NULL");
    }
    definition_.fields.push_back(std::move(field));
  }

  void read_key() {
    tokens_.expect("(");
    do definition_.key.push_back(read_name(tokens_).content());
    while (tokens_.skip(","));
    tokens_.expect(")");
  }

  bool skip_primary_key() {
    if (!tokens_.peek().is("PRIMARY") || !tokens_.peek(1).is("KEY")) return false;
    if (!definition_.key.empty()) {
      tokens_.refuse(tokens_.peek().spelling,
                     "there is a primary key already; one of several fields is written "
                     "PRIMARY KEY (a, b)");
    }
    tokens_.take();
    tokens_.take();
    return true;
  }

  void refuse_if_not_honoured() const {
    for (const char* const word : not_honoured) {
      if (tokens_.peek().is(word)) refuse_clause(word);
    }
  }

  [[noreturn]] void refuse_clause(std::string_view clause) const {
    tokens_.refuse(tokens_.peek().spelling,
                   fmt::format("{} is not supported; only NOT NULL and PRIMARY KEY are", clause));
  }

  Tokens tokens_;
  Definition definition_;
};

}  // namespace

Definition parse_declaration(std::string_view text) { return DeclarationReader(text).read(); }

std::vector<OrderTerm> parse_order_by(const Schema& schema, std::string_view text) {
  Tokens tokens = tokens_of(text, "order", ErrorCode::invalid_filter);
  std::vector<OrderTerm> terms;
  if (tokens.at_end()) return terms;
  do {
    const Token& name = read_name(tokens);
    if (tokens.peek().is("(")) tokens.refuse(name.spelling, "an order takes fields, not functions");
    const auto column = schema.find(name.content());
    if (!column) tokens.refuse(name.spelling, unknown_field(schema, name));
    if (std::ranges::contains(terms, *column, &OrderTerm::column)) {
      tokens.refuse(name.spelling, fmt::format("{} is listed twice", excerpt(name.spelling)));
    }
    const bool descending = !tokens.skip("ASC") && tokens.skip("DESC");
    terms.push_back({*column, schema.type(*column), descending});
  } while (tokens.skip(","));
  if (!tokens.at_end()) tokens.refuse_next("ASC, DESC or a comma");
  return terms;
}

}  // namespace tuplegrid::engine
