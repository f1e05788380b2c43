#include "engine/key.h"

#include <absl/container/inlined_vector.h>

#include <random>

#include "engine/value/per_thread.h"
#include "tuplegrid/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tuplegrid::engine {
namespace {

std::uint64_t secret_seed() {
  static const std::uint64_t seed = [] {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
  }();
  return seed;
}

}  // namespace

[[gnu::flatten]] KeyRef::KeyRef(Row row, const Column* columns, std::size_t size)
    : row_(row), columns_(columns), size_(size), hash_(secret_seed()) {
  for (std::size_t part = 0; part < size_; ++part) {
    const std::string_view bytes = raw(part);
    if (!bytes.empty()) hash_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash_);
  }
}

Row KeyRef::append_to(Buffer& out) const {
  absl::InlinedVector<std::string_view, 4> parts(size_);
  for (std::size_t part = 0; part < size_; ++part) parts[part] = raw(part);
  return append_raw_row(out, parts);
}

std::string KeyRef::bytes() const {
  auto& scratch = per_thread<Buffer, KeyRef>();
  scratch.clear();
  return std::string(append_to(scratch).bytes());
}

std::uint64_t fixed_hash(ValueView value, std::uint64_t hash) {
  if (has_bytes(value.type()) && !value.bytes().empty()) {
    return XXH3_64bits_withSeed(value.bytes().data(), value.bytes().size(), hash);
  }
  const std::int64_t number = value.type() == Type::real && value.real() == 0 ? 0 : value.number();
  return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

Key key_values(const KeyRef& key, const Schema& schema) {
  Key parts;
  for (const Column column : schema.key())
    parts.emplace_back(key.value(parts.size(), schema.type(column)));
  return parts;
}

std::string describe(const KeyRef& key, const Schema& schema) {
  return fmt::format("{:.200}", to_json(key_values(key, schema)));
}

}  // namespace tuplegrid::engine
