#include "engine/filter/repeats.h"

#include <array>
#include <charconv>
#include <set>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tuplegrid::engine {
namespace {

constexpr std::size_t trial_rows = 128;
constexpr std::size_t most_firsts_in_trial = 100;
constexpr std::size_t longest_compared = 64;
constexpr unsigned slot_bits = 10;
constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;

// With their number, it tells up to eight bytes from all others.
std::uint64_t print_of(std::string_view bytes) {
  if (bytes.size() > 8) return XXH3_64bits(bytes.data(), std::min(bytes.size(), longest_compared));
  if (bytes.size() == 8) return load<std::uint64_t>(bytes.data());
  std::uint64_t print = 0;
  for (const char byte : bytes) print = print << 8 | static_cast<std::uint8_t>(byte);
  return print;
}

void add_columns(const Expression& expression, std::set<Column>& columns) {
  const std::string& sql = expression.sql;
  for (std::size_t at = 0; (at = sql.find('c', at)) != std::string::npos; ++at) {
    Column column = 0;
    if (std::from_chars(&sql[at + 1], sql.data() + sql.size(), column).ec == std::errc())
      columns.insert(column);
  }
  for (const Argument& argument : expression.arguments) {
    if (const auto* part = std::get_if<std::shared_ptr<Expression>>(&argument))
      add_columns(**part, columns);
  }
}

}  // namespace

std::optional<Column> sole_column_of(const Expression& expression) {
  std::set<Column> columns;
  add_columns(expression, columns);
  return columns.size() == 1 ? std::optional(*columns.begin()) : std::nullopt;
}

std::optional<Repeats> Repeats::find(Column column, const Row* rows, Positions positions) {
  if (positions.size() < trial_rows) return std::nullopt;
  // Two values that share a slot only make each other be judged again.
  struct Slot {
    std::uint64_t print = 0;
    std::uint32_t size = UINT32_MAX;
    std::uint32_t first = 0;
  };
  std::array<Slot, std::size_t{1} << slot_bits> slots;
  Repeats repeats(positions);
  for (std::size_t at = 0; at < positions.size(); ++at) {
    if (at == trial_rows && repeats.firsts_.size() > most_firsts_in_trial) return std::nullopt;
    prefetch_ahead<48>(rows, &positions[at], positions.data() + positions.size());
    const std::string_view value = rows[positions[at]].raw(column);
    const std::uint64_t print = print_of(value);
    Slot& slot = slots[print * golden_ratio >> (64 - slot_bits)];
    const bool is_repeat =
        slot.print == print && slot.size == value.size() &&
        (value.size() <= sizeof print ||
         (value.size() <= longest_compared && rows[slot.first].raw(column) == value));
    if (!is_repeat) {
      slot = {print, static_cast<std::uint32_t>(value.size()), positions[at]};
      repeats.firsts_.push_back(positions[at]);
    }
    repeats.first_of_[at] = slot.first;
  }
  return repeats;
}

Positions Repeats::keep_like(Positions passed) {
  std::vector<std::uint8_t> has_passed(positions_.back() + 1);
  for (const std::uint32_t position : passed) has_passed[position] = 1;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < positions_.size(); ++at) {
    positions_[kept] = positions_[at];
    kept += has_passed[first_of_[at]];
  }
  return positions_.first(kept);
}

}  // namespace tuplegrid::engine
