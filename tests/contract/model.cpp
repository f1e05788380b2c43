#include "tests/contract/model.h"

#include <array>
#include <tuple>

namespace tuplegrid::test {
namespace {

using Truth = std::optional<bool>;

// The long ones agree in their first 8 bytes, which is all that an index may look at first.
constexpr std::array colours = {"", "blue", "red", "écru", "ultramarine", "ultramarine blue"};

std::int64_t random_size(Random& random) { return random.between(-5, 20); }

std::string random_colour(Random& random) { return colours[random.between(0, colours.size() - 1)]; }

double random_weight(Random& random) {
  return random.one_in(10) ? -0.0 : static_cast<double>(random.between(-8, 8)) / 4;
}

template <class Stored, class Constant>
Condition comparison(Random& random, std::string_view name, std::optional<Stored> Item::* field,
                     const Constant& constant) {
  constexpr std::array signs = {"<", "=", "<=", ">", "<>", ">="};
  // Bits 0, 1 and 2 accept less, equal and greater, in the order of `signs`.
  const std::int64_t accepted = random.one_in(3) ? 2 : random.between(1, 6);
  const std::string literal =
      std::is_arithmetic_v<Constant> ? fmt::format("{}", constant) : fmt::format("'{}'", constant);
  return {fmt::format("{} {} {}", name, signs[accepted - 1], literal),
          [=](const Item& item) -> Truth {
            if (!(item.*field)) return std::nullopt;
            const Stored& value = *(item.*field);
            return (accepted & (value < constant ? 1 : value == constant ? 2 : 4)) != 0;
          }};
}

Condition on_size(std::string text, std::function<bool(std::int64_t)> holds) {
  return {std::move(text), [holds = std::move(holds)](const Item& item) {
            return item.size ? Truth(holds(*item.size)) : std::nullopt;
          }};
}

Condition random_term(Random& random) {
  const std::int64_t low = random_size(random);
  const std::int64_t high = low + random.between(0, 10);
  switch (random.between(0, 11)) {
    case 0:
      return on_size(fmt::format("size BETWEEN {} AND {}", low, high),
                     [=](std::int64_t size) { return size >= low && size <= high; });
    case 1:
      return on_size(fmt::format("size IN ({}, {}, 3)", high, low),
                     [=](std::int64_t size) { return size == low || size == high || size == 3; });
    case 2:
      return on_size("size % 2 = 0", [](std::int64_t size) { return size % 2 == 0; });
    case 3:
      return {"size IS NULL", [](const Item& item) { return !item.size; }};
    case 4:
      return {"colour LIKE 'ultra%'", [](const Item& item) {
                return item.colour ? Truth(item.colour->starts_with("ultra")) : std::nullopt;
              }};
    case 5:
      return {fmt::format("id IN ({}, {})", low, high),
              [=](const Item& item) { return item.id == low || item.id == high; }};
    case 6:
      return comparison(random, "size", &Item::size, static_cast<double>(low) / 2);
    case 7:
      return comparison(random, "weight", &Item::weight, random_weight(random));
    case 8:
    case 9:
      return comparison(random, "colour", &Item::colour, random_colour(random));
    default:
      return comparison(random, "size", &Item::size, low);
  }
}

}  // namespace

Random::Random(int stream)
    : engine_(std::uint64_t{1000} * GTEST_FLAG_GET(random_seed) + stream),
      trace_(
          __FILE__, __LINE__,
          fmt::format("--gtest_random_seed={}, stream {}", GTEST_FLAG_GET(random_seed), stream)) {}

std::int64_t Random::between(std::int64_t lowest, std::int64_t highest) {
  return std::uniform_int_distribution(lowest, highest)(engine_);
}

Item Random::item(Id id) {
  Item item{id};
  if (!one_in(8)) item.size = random_size(*this);
  if (!one_in(8)) item.colour = random_colour(*this);
  if (!one_in(8)) item.weight = random_weight(*this);
  return item;
}

Condition random_condition(Random& random, int depth) {
  if (depth == 0 || random.one_in(3)) return random_term(random);
  const Condition left = random_condition(random, depth - 1);
  if (random.one_in(8)) {
    return {fmt::format("NOT ({})", left.text), [=](const Item& item) {
              const Truth truth = left.truth(item);
              return truth ? Truth(!*truth) : std::nullopt;
            }};
  }
  const Condition right = random_condition(random, depth - 1);
  const bool decisive = random.one_in(2);  // One TRUE decides an OR, and one FALSE an AND.
  return {fmt::format("({}) {} ({})", left.text, decisive ? "OR" : "AND", right.text),
          [=](const Item& item) -> Truth {
            const Truth first = left.truth(item);
            const Truth second = right.truth(item);
            if (first == decisive || second == decisive) return decisive;
            return first && second ? Truth(!decisive) : std::nullopt;
          }};
}

Ordering random_ordering(Random& random) {
  using Side = const Item&;
  switch (random.between(0, 3)) {
    case 0:
      return {"size", [](Side left, Side right) { return left.size < right.size; }};
    case 1:
      return {"weight DESC", [](Side left, Side right) { return right.weight < left.weight; }};
    case 2:
      return {"colour DESC", [](Side left, Side right) { return right.colour < left.colour; }};
    default:
      return {"colour ASC, size DESC", [](Side left, Side right) {
                return std::tie(left.colour, right.size) < std::tie(right.colour, left.size);
              }};
  }
}

std::optional<Item> Model::find(Id id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.item);
}

Ids Model::matching(const Condition& condition) const {
  Ids ids;
  for (const auto& [id, stored] : entries_) {
    if (condition.matches(stored.item)) ids.push_back(id);
  }
  return ids;
}

Change Model::put(const Item& item, Version version) {
  Change change{find(item.id), item, version};
  Stored& stored = entries_[item.id];
  stored = {item, version, change.before ? stored.born : ++births_};
  return change;
}

Change Model::take(Id id, Version version) {
  Change change{find(id), std::nullopt, version};
  entries_.erase(id);
  return change;
}

void Model::fill(const Space& space, Random& random, Id first, Id last) {
  Batch batch = space.batch();
  std::vector<Item> items;
  for (Id id = first; id <= last; ++id) batch.put(items.emplace_back(random.item(id)));
  const Results results = run_all(batch);
  for (std::size_t at = 0; at < items.size(); ++at) put(items[at], results[at].version);
}

std::vector<Change> Model::churn(const Space& space, Random& random, Id last, std::int64_t count,
                                 const std::function<bool(Id)>& spared) {
  Batch batch = space.batch();
  std::vector<std::pair<Item, bool>> writes;
  for (int made = 0; made < count; ++made) {
    const Item item = random.item(random.between(1, last));
    if (spared && spared(item.id)) continue;
    const bool takes = random.one_in(4);
    takes ? batch.take(item.id) : batch.put(item);
    writes.emplace_back(item, takes);
  }
  const Results results = run_all(batch);
  std::vector<Change> changes;
  for (std::size_t at = 0; at < writes.size(); ++at) {
    const auto& [item, takes] = writes[at];
    changes.push_back(takes ? take(item.id, results[at].version) : put(item, results[at].version));
  }
  return changes;
}

}  // namespace tuplegrid::test
