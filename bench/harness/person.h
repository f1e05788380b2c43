#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tuplegrid/record.h"
#include "tuplegrid/value.h"

namespace tuplegrid::bench {

/// The row of every benchmark.
struct Person {
  std::int64_t id;
  std::string_view name;  ///< 16 bytes.
  std::string_view city;  ///< 8 bytes.
  std::int64_t age;       ///< 18 to 97.
  double score;           ///< From 0 up to 1.
  Timestamp seen;         ///< One of `seen_choices` microseconds from `first_seen` on.
  std::string_view note;  ///< 48 bytes.
  bool operator==(const Person&) const = default;
};
TUPLEGRID_RECORD(Person, id, name, city, age, score, seen, note)

inline constexpr std::size_t person_bytes = 104;
inline constexpr std::int64_t population = 1'000'000;
/// How many rows are read back in full to check a side that holds them all.
inline constexpr int spot_checks = 1000;
inline constexpr std::size_t usual_cities = 100;
inline constexpr std::size_t max_cities = 100'000;
inline constexpr Timestamp first_seen{std::chrono::seconds(1'700'000'000)};
inline constexpr std::int64_t seen_choices = 100'000'000;

/// Which of a key's successive values is meant. Spaces are loaded with edition 0.
using Edition = std::uint32_t;

/// Always the same for the same arguments, so any result can be checked. It takes a few
/// nanoseconds, and its texts last for ever.
Person person(std::int64_t id, Edition edition = 0, std::size_t cities = usual_cities);

std::string_view city_name(std::size_t number);
std::size_t city_number(const Person& person);

/// The fields end to end, for peers that store bytes.
class PackedPerson {
 public:
  explicit PackedPerson(const Person& person);
  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, person_bytes> bytes_;
};

/// Uniformly random keys of the population, or below another `count`.
class RandomKeys {
 public:
  explicit RandomKeys(std::uint64_t seed = 0, std::int64_t count = population)
      : state_(seed << 40), count_(static_cast<std::uint64_t>(count)) {}
  std::int64_t next();

 private:
  std::uint64_t state_;
  std::uint64_t count_;
};

/// A number below the population, by Zipf's law with YCSB's exponent of 0.99: 0 is the likeliest.
/// The same for the same turn.
std::int64_t skewed_rank(std::int64_t turn);

/// The same, with the likely ones scattered among the others.
inline std::int64_t skewed_key(std::int64_t turn) {
  return skewed_rank(turn) * 611'953 % population;
}

}  // namespace tuplegrid::bench
