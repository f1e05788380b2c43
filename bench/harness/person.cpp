#include "bench/harness/person.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <vector>

namespace tuplegrid::bench {
namespace {

/// Every text is a window on these, so making a row copies nothing.
const std::string letters = [] {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::mt19937 random(1);
  std::string text(max_cities + 8, ' ');
  for (char& letter : text) letter = alphabet[random() % alphabet.size()];
  return text;
}();

/// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t number) {
  number *= 0x9e3779b97f4a7c15;
  number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9;
  number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
  return number ^ (number >> 31);
}

/// Scales the low 32 bits to a number below `limit`.
std::int64_t below(std::uint64_t limit, std::uint64_t bits) {
  return static_cast<std::int64_t>((bits & 0xffffffff) * limit >> 32);
}

}  // namespace

Person person(std::int64_t id, Edition edition, std::size_t cities) {
  const std::uint64_t first =
      scramble(~(std::uint64_t{edition} << 32 | static_cast<std::uint64_t>(id)));
  const std::uint64_t second = scramble(first);
  const std::uint64_t third = scramble(second);
  return {.id = id,
          .name = {letters.data() + first % 2048, 16},
          .city = city_name(static_cast<std::size_t>(below(cities, first >> 32))),
          .age = 18 + below(80, second),
          .score = static_cast<double>(third >> 11) * 0x1p-53,
          .seen = first_seen + std::chrono::microseconds(below(seen_choices, second >> 32)),
          .note = {letters.data() + third % 2048, 48}};
}

std::string_view city_name(std::size_t number) { return {letters.data() + number, 8}; }

std::size_t city_number(const Person& person) {
  return static_cast<std::size_t>(person.city.data() - letters.data());
}

PackedPerson::PackedPerson(const Person& person) {
  char* end = bytes_.data();
  const auto append = [&](const auto& bytes) { end = std::ranges::copy(bytes, end).out; };
  using Number = std::array<char, 8>;
  append(std::bit_cast<Number>(person.id));
  append(person.name);
  append(person.city);
  append(std::bit_cast<Number>(person.age));
  append(std::bit_cast<Number>(person.score));
  append(std::bit_cast<Number>(person.seen));
  append(person.note);
}

std::int64_t RandomKeys::next() { return below(count_, scramble(++state_)); }

std::int64_t skewed_rank(std::int64_t turn) {
  // Drawn beforehand, since a draw takes longer than a get.
  static const std::vector<std::int32_t> ranks = [] {
    std::discrete_distribution<std::int32_t> zipf(
        population, 0.5, population + 0.5, [](double place) { return std::pow(place, -0.99); });
    std::vector<std::int32_t> drawn(2 * population);
    std::ranges::generate(drawn,
                          [&zipf, random = std::mt19937(1)]() mutable { return zipf(random); });
    return drawn;
  }();
  return ranks[static_cast<std::size_t>(turn % (2 * population))];
}

}  // namespace tuplegrid::bench
