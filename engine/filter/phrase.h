#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/filter/expression.h"
#include "engine/value/row.h"

namespace tuplegrid::engine {

/// What is known of a phrase's type before it runs. `any` is what ->> takes out of JSON.
enum class Kind : std::uint8_t { null, boolean, number, text, blob, date, timestamp, json, any };

/// A stretch of a filter, respelled for SQLite. Its SQL is one name, `?`, call or bracket, so it
/// can stand anywhere.
struct Phrase {
  /// All but `value` have no SQL yet, only `items`. The planner takes `all` (AND), `any` (OR) and
  /// `is_true` apart, since SQLite finds no constraints under a NOT or in a nested OR.
  enum class Form : std::uint8_t { value, row, all, any, is_true };

  Form form = Form::value;
  Kind kind = Kind::null;
  /// Under a NOT that is not yet in the SQL.
  bool negated = false;
  bool reads_fields = false;
  /// Whether its SQL is `(…=?)`, of something computed from fields and a constant.
  bool is_equation = false;
  /// Of the brackets in the SQL.
  std::uint8_t depth = 0;
  /// Set if the phrase is just a field.
  std::optional<Column> field{};
  /// What the user wrote.
  std::string_view source{};
  Expression expression{};
  std::vector<Phrase> items{};

  /// The shown value (see cast.h), if the phrase is just a literal or a parameter.
  const Value* literal() const;

  Phrase& operator<<(std::string_view sql);
  Phrase& operator<<(Phrase&& operand);
};

Kind kind_of(Type type);

Phrase field_phrase(Column column, Type type);
Phrase literal_phrase(ValueView value);
Phrase argument_phrase(Kind kind, Argument argument);
Phrase negation(Phrase condition);

/// For an operand that SQLite will copy: the same value, at the cost of its length.
Phrase counted(Phrase phrase);

/// The phrase in the form `value`, with any NOT in its SQL.
Phrase flattened(Phrase phrase);

/// Joins pieces of SQL and phrases.
template <class... Pieces>
Phrase compose(Kind kind, Pieces&&... pieces) {
  Phrase phrase{.kind = kind};
  (phrase << ... << std::forward<Pieces>(pieces));
  return phrase;
}

/// Builds `(a + b - c …)` or `coalesce(a, b, c …)` of any length, in groups that SQLite can take.
class Chain {
 public:
  Chain(std::string_view opening, Phrase first);

  void add(std::string_view separator, Phrase operand);
  Phrase finish(Kind kind);

 private:
  std::string_view opening_;
  Phrase phrase_;
  std::size_t length_ = 1;
};

}  // namespace tuplegrid::engine
