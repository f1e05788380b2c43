#include "cli/import/seen_keys.h"

#include <absl/container/flat_hash_map.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t part_count = 256;

}  // namespace

SeenKeys::SeenKeys(const std::vector<std::string>& key, const std::vector<Field>& fields)
    : parts_(part_count) {
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (std::ranges::count(key, fields[at].name) > 0) positions_.push_back(at);
  }
}

void SeenKeys::add(const std::vector<FieldView>& tuple, std::uint64_t line) {
  if (positions_.empty()) return;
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
  parts_[hash.high64 % part_count].push_back({hash.high64, hash.low64, line});
}

std::optional<SeenKeys::Repeat> SeenKeys::first_repeat() const {
  std::optional<Repeat> first;
  for (const std::deque<Seen>& part : parts_) {
    absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> lines(part.size());
    for (const Seen& seen : part) {
      const auto [earlier, is_new] = lines.try_emplace({seen.high, seen.low}, seen.line);
      if (!is_new && (!first || seen.line < first->second_line))
        first = {earlier->second, seen.line};
    }
  }
  return first;
}

std::string SeenKeys::describe(const std::vector<FieldView>& tuple) const {
  Tuple key;
  for (const std::size_t at : positions_) key.set(tuple[at].name, tuple[at].value);
  return fmt::format("{:.200}", key);
}

}  // namespace tuplegrid::cli
