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

// Apart, so that hashing a short key needs no registers saved.
[[gnu::noinline]] std::uint64_t hash_long(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

[[gnu::flatten]] inline std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  return bytes.size() > 16 ? hash_long(bytes, seed)
                           : XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace

[[gnu::flatten]] KeyRef::KeyRef(Row row, const Schema* schema)
    : row_(row),
      columns_(schema != nullptr ? schema->key().data() : nullptr),
      size_(schema != nullptr ? schema->key().size() : row.columns()) {
  std::uint64_t hash = secret_seed();
  for (std::size_t part = 0; part < size_; ++part) {
    const std::string_view bytes = raw(part);
    if (!bytes.empty()) hash = hash_bytes(bytes, hash);
  }
  hash_ = hash;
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

[[gnu::flatten]] std::uint64_t fixed_hash(ValueView value, std::uint64_t hash) {
  if (has_bytes(value.type()) && !value.bytes().empty()) return hash_bytes(value.bytes(), hash);
  const std::int64_t number = value.type() == Type::real && value.real() == 0 ? 0 : value.number();
  return hash_bytes({reinterpret_cast<const char*>(&number), sizeof number}, hash);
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
