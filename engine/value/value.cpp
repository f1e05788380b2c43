#include "tuplegrid/value.h"

#include <fmt/format.h>

#include <array>

#include "engine/value/order.h"
#include "engine/value/validity.h"
#include "tuplegrid/error.h"
#include "tuplegrid/listener.h"

namespace tuplegrid {

std::string_view to_string(Type type) {
  constexpr std::array names = {"NULL", "BOOLEAN", "INTEGER",   "DOUBLE", "TEXT",
                                "BLOB", "DATE",    "TIMESTAMP", "JSON"};
  return names.at(static_cast<std::size_t>(type));
}

std::string_view to_string(ErrorCode code) {
  constexpr std::array names = {"invalid_argument",
                                "invalid_tuple",
                                "invalid_definition",
                                "invalid_filter",
                                "filter_failed",
                                "no_such_space",
                                "definition_conflict",
                                "locked",
                                "lock_lost",
                                "too_slow",
                                "too_large",
                                "unavailable",
                                "outcome_unknown",
                                "session_lost",
                                "closed",
                                "protocol",
                                "callback_failed",
                                "disk_failed",
                                "damaged",
                                "full",
                                "conflict",
                                "moved",
                                "unauthenticated",
                                "denied"};
  const std::size_t index = static_cast<std::size_t>(code) - 1;
  return index < names.size() ? names[index] : "unknown";
}

std::string_view to_string(EventKind kind) {
  constexpr std::array names = {"initial", "synced", "put",    "leave", "take", "expire",
                                "evict",   "seed",   "unseed", "stale", "reset"};
  return names.at(static_cast<std::size_t>(kind));
}

void ValueView::throw_out_of_range(const std::string& number) {
  throw Error(ErrorCode::invalid_tuple, fmt::format("{} doesn't fit the integer type", number));
}

void ValueView::throw_not_a(Type type) const {
  throw Error(ErrorCode::invalid_tuple,
              fmt::format("the value is {}, not {}", to_string(type_), to_string(type)));
}

bool operator==(ValueView left, ValueView right) {
  if (left.type() == Type::real && right.type() == Type::integer) std::swap(left, right);
  if (left.type() == Type::integer && right.type() == Type::real) {
    return engine::exact_double(left.number()) == right.real();
  }
  return left.type() == right.type() && std::is_eq(engine::compare(left, right));
}

}  // namespace tuplegrid
