#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

/// What a template asks of one position. Each has a type, and matches values of that type alone:
/// 1 doesn't match 1.0.
class Match {
 public:
  enum class Kind : std::uint8_t { equal, any, range, regex };

  /// This value. NULL matches NULL.
  template <std::convertible_to<ValueView> T>
  Match(const T& value) : kind_(Kind::equal), type_(ValueView(value).type()), value_(value) {}

  static Match any(Type type);
  /// From `low` to `high`, both included. A NULL end is open.
  static Match between(const Value& low, const Value& high);
  /// TEXT in which this RE2 expression matches somewhere.
  static Match regex(std::string_view expression);

  Kind kind() const { return kind_; }
  Type type() const { return type_; }
  /// The value, the low end or the expression.
  const Value& value() const { return value_; }
  const Value& high() const { return high_; }

 private:
  Match(Kind kind, Type type, Value value, Value high = {})
      : kind_(kind), type_(type), value_(std::move(value)), high_(std::move(high)) {}

  Kind kind_;
  Type type_;
  Value value_;
  Value high_;
};

/// Matches tuples of its own length: `{"job", Match::between(1, 9), Match::any(Type::text)}`.
using Template = std::vector<Match>;

/// A tuple space in the manner of Linda: tuples of 1 to 64 values by position, with nothing to
/// declare. Duplicates coexist. Cheap to copy, and thread-safe.
class Linda {
 public:
  /// `kind` is `put`, `take` or `expire`; or, with no tuple, `stale`, `synced` or `reset`.
  using Notice = std::function<void(EventKind kind, const Values& tuple)>;

  /// The name has up to 56 bytes.
  explicit Linda(const Grid& grid, std::string_view name = "default",
                 const PatternOptions& options = {});

  void write(const Values& tuple, Duration life = forever) const;
  void write(std::initializer_list<ValueView> tuple, Duration life = forever) const;

  /// Reads or removes a matching tuple, waiting up to `timeout` for there to be one. No two callers
  /// take the same tuple.
  std::optional<Values> read(const Template& wanted, Duration timeout = forever) const;
  std::optional<Values> take(const Template& wanted, Duration timeout = forever) const;
  std::optional<Values> take(std::initializer_list<Match> wanted, Duration timeout = forever) const;

  std::vector<Values> read_all(const Template& wanted) const;

  /// Tells of each matching tuple that is written or removed from now on.
  Listener notify(const Template& wanted, Notice notice) const;

 private:
  class Bags;
  std::shared_ptr<Bags> bags_;
};

}  // namespace tuplegrid::patterns
