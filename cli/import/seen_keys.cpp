#include "cli/import/seen_keys.h"

#include <absl/container/flat_hash_map.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "cli/flaw.h"
#include "cli/import/temporary_file.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t part_count = 512;
constexpr std::size_t keys_a_block = 512;

bool is_below(ValueView left, ValueView right) {
  if (has_bytes(left.type())) return left.bytes() < right.bytes();
  return left.type() == Type::real ? left.real() < right.real() : left.number() < right.number();
}

}  // namespace

SeenKeys::SeenKeys(const std::vector<std::string>& key, const std::vector<Field>& fields) {
  for (const std::string& name : key) {
    const auto field = std::ranges::find(fields, name, &Field::name);
    if (field != fields.end())
      positions_.push_back(static_cast<std::size_t>(field - fields.begin()));
  }
}

void SeenKeys::add(const std::vector<FieldView>& tuple, std::uint64_t line, const Spool& earlier) {
  if (parts_.empty()) {
    if (positions_.empty() || ascends(tuple)) return;
    parts_.resize(part_count);
    file_ = temporary_file();
    earlier.read([&](const auto& row, std::uint64_t its_line) { remember(row, its_line); });
  }
  remember(tuple, line);
}

bool SeenKeys::ascends(const std::vector<FieldView>& tuple) {
  bool is_higher = highest_.empty();
  highest_.resize(positions_.size());
  highest_bytes_.resize(positions_.size());
  for (std::size_t at = 0; at < positions_.size(); ++at) {
    ValueView value = tuple[positions_[at]].value;
    if (!is_higher && is_below(value, highest_[at])) return false;
    is_higher = is_higher || is_below(highest_[at], value);
    if (has_bytes(value.type()))
      value = ValueView::of_bytes(value.type(), highest_bytes_[at] = value.bytes());
    highest_[at] = value;
  }
  return is_higher;
}

void SeenKeys::remember(const std::vector<FieldView>& tuple, std::uint64_t line) {
  encoded_.clear();
  for (const std::size_t position : positions_) {
    const ValueView value = tuple[position].value;
    // For text, the number is its length. 0.0 and -0.0 are one key.
    const std::int64_t number =
        value.type() == Type::real && value.real() == 0 ? 0 : value.number();
    encoded_.append(reinterpret_cast<const char*>(&number), sizeof number);
    if (has_bytes(value.type())) encoded_ += value.bytes();
  }
  const XXH128_hash_t hash = XXH3_128bits(encoded_.data(), encoded_.size());
  auto& [written_blocks, block] = parts_[hash.high64 % part_count];
  block.push_back({hash.high64, hash.low64, line});
  if (block.size() < keys_a_block) return;
  append(*file_, {reinterpret_cast<const char*>(block.data()), keys_a_block * sizeof(Seen)});
  written_blocks.push_back(blocks_++);
  block.clear();
}

void SeenKeys::refuse_repeats(const Spool& rows) const {
  std::optional<Repeat> first;
  for (const Part& part : parts_) {
    const auto repeat = first_repeat(part, rows.size() / part_count);
    if (repeat && (!first || repeat->second_line < first->second_line)) first = repeat;
  }
  if (!first) return;
  rows.read([&](const std::vector<FieldView>& tuple, std::uint64_t line) {
    if (line != first->second_line) return;
    Tuple key;
    for (const std::size_t at : positions_) key.set(tuple[at].name, tuple[at].value);
    throw Flaw("line {} has the same key as line {}: {:.200}", line, first->first_line, key);
  });
}

std::optional<SeenKeys::Repeat> SeenKeys::first_repeat(const Part& part,
                                                       std::size_t expected_keys) const {
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> lines;
  lines.reserve(expected_keys);
  const auto search = [&](const std::vector<Seen>& block) -> std::optional<Repeat> {
    for (const Seen& seen : block) {
      const auto [earlier, is_new] = lines.try_emplace({seen.high, seen.low}, seen.line);
      if (!is_new) return Repeat{earlier->second, seen.line};
    }
    return std::nullopt;
  };
  std::vector<Seen> block(keys_a_block);
  for (const std::uint64_t number : part.written_blocks) {
    constexpr std::size_t size = keys_a_block * sizeof(Seen);
    read_back(*file_, number * size, {reinterpret_cast<char*>(block.data()), size});
    if (const auto repeat = search(block)) return repeat;
  }
  return search(part.last_block);
}

}  // namespace tuplegrid::cli
