#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "engine/filter/phrase.h"
#include "engine/filter/tokens.h"
#include "engine/value/schema.h"

namespace tuplegrid::engine {

/// Checks the types of phrases, which SQLite never does, and converts them where that is meant.
/// Refuses through `tokens`.
class Typing {
 public:
  Typing(const Schema& schema, const Tokens& tokens) : schema_(schema), tokens_(tokens) {}

  /// Each gives the phrase as `user`, an operator or a function, needs it.
  Phrase as_value(Phrase phrase) const;
  Phrase as_number(Phrase phrase, std::string_view user) const;
  Phrase as_text(Phrase phrase, std::string_view user) const;
  Phrase as_instant(Phrase phrase, std::string_view user) const;
  /// TRUE, FALSE or NULL.
  Phrase as_condition(Phrase phrase) const;

  Phrase cast(Phrase phrase, Type to) const;

  /// Readies the first phrase to be compared with each of the others. They may be rows.
  void make_comparable(std::span<Phrase* const> phrases) const;

  /// Readies phrases to be the alternatives of a CASE or COALESCE, and gives its kind.
  Kind unify(std::span<Phrase* const> phrases) const;

  /// Refuses the phrase unless it is NULL or of one of the kinds.
  void require(const Phrase& phrase, std::initializer_list<Kind> kinds, std::string_view user,
               std::string_view wanted) const;

 private:
  void make_rows_comparable(std::span<Phrase* const> rows) const;
  void check_field_against_constant(const Phrase& field, const Phrase& constant) const;
  void refuse_if_row(const Phrase& phrase) const;
  [[noreturn]] void refuse_pair(const Phrase& first, const Phrase& second) const;
  std::string describe(const Phrase& phrase) const;

  const Schema& schema_;
  const Tokens& tokens_;
};

}  // namespace tuplegrid::engine
