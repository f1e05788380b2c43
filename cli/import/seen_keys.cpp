#include "cli/import/seen_keys.h"

#include <absl/container/flat_hash_map.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t part_count = 256;

ValueView value_named(const std::vector<FieldView>& tuple, std::string_view name) {
  const auto is_it = [&](const FieldView& field) { return same_word(field.name, name); };
  return std::ranges::find_if(tuple, is_it)->value;
}

}  // namespace

SeenKeys::SeenKeys(std::vector<std::string> key_fields)
    : key_fields_(std::move(key_fields)), parts_(part_count) {}

void SeenKeys::add(const std::vector<FieldView>& tuple, std::uint64_t line) {
  if (key_fields_.empty()) return;
  encoded_.clear();
  for (const std::string& name : key_fields_) {
    const ValueView value = value_named(tuple, name);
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
  for (const std::string& name : key_fields_) key.set(name, value_named(tuple, name));
  return fmt::format("{:.200}", key);
}

}  // namespace tuplegrid::cli
