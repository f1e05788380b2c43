#include "engine/value/schema.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/value/validity.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

constexpr std::size_t max_name_bytes = 128;
constexpr std::size_t max_indexes = 64;
constexpr std::uint64_t max_exact_capacity = 65536;

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorCode::invalid_definition,
              fmt::format(format, std::forward<Arguments>(arguments)...));
}

std::string folded(std::string_view name) {
  return absl::AsciiStrToLower({name.data(), name.size()});
}

void check_name(std::string_view name, std::string_view of_what) {
  if (name.empty()) refuse("a {} needs a name", of_what);
  if (!is_utf8(name)) refuse("the name of a {} is not valid UTF-8", of_what);
  if (name.size() > max_name_bytes) {
    refuse("the {} name {:.40}… is longer than {} bytes", of_what, name, max_name_bytes);
  }
  if (std::ranges::any_of(name, [](char byte) { return absl::ascii_iscntrl(byte); })) {
    refuse("the {} name {:?} has a control character", of_what, name);
  }
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t at = 1; at < costs.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(costs[at], std::min({replaced, costs[at] + 1, costs[at - 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

void check_plain_name(std::string_view name, std::string_view of_what) {
  check_name(name, of_what);
  const auto is_plain = [](char byte) {
    return absl::ascii_isalnum(byte) || byte == '_' || byte == '-';
  };
  if (std::ranges::all_of(name, is_plain)) return;
  refuse("the {} name {:?} has more than ASCII letters, digits, - and _", of_what, name);
}

bool same_name(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, absl::ascii_tolower, absl::ascii_tolower);
}

Schema::Schema(Definition definition, SpaceId id, std::uint32_t version)
    : definition_(std::move(definition)), id_(id), version_(version) {
  check_name(definition_.name, "space");
  lay_out_columns();
  resolve_names();
  place_entries();
  check_options();
}

void Schema::lay_out_columns() {
  const std::vector<Field>& fields = definition_.fields;
  if (fields.empty()) refuse("a space needs at least one field");
  if (fields.size() > max_fields) {
    throw Error(ErrorCode::too_large,
                fmt::format("{} fields are past the limit of {}", fields.size(), max_fields));
  }
  if (is_bag()) columns_.push_back({"_id", Type::integer, false});
  columns_.insert(columns_.end(), fields.begin(), fields.end());
  for (const Field& field : columns_) {
    check_name(field.name, "field");
    if (field.type == Type::null || field.type > Type::json) refuse("{} has no type", field.name);
    const auto column = static_cast<Column>(by_folded_name_.size());
    if (by_folded_name_.emplace(folded(field.name), column).second) continue;
    if (is_bag() && same_name(field.name, "_id")) {
      refuse("a bag has an _id of its own; rename the field, or make it the primary key");
    }
    refuse("the field {} is declared twice", field.name);
  }
}

void Schema::resolve_names() {
  SpaceOptions& options = definition_.options;
  key_ = is_bag() ? std::vector<Column>{0} : resolve(definition_.key);
  distribution_ = resolve(options.distribute_by);
  if (is_bag()) {
    if (std::ranges::contains(distribution_, 0)) refuse("a bag can't be distributed by _id");
  } else {
    for (const Column column : key_) {
      if (type(column) == Type::json)
        refuse("the JSON field {} can't be a key", columns_[column].name);
      columns_[column].required = definition_.fields[column].required = true;
    }
    for (const Column column : distribution_) {
      if (std::ranges::contains(key_, column)) continue;
      refuse("distribute-by takes key fields, and {} is none", columns_[column].name);
    }
  }
  for (Index& index : std::exchange(options.indexes, {})) {
    if (resolve(index.fields).empty()) refuse("an index needs at least one field");
    if (index.kind > IndexKind::hash) refuse("an index is either ordered or hash");
    if (!std::ranges::contains(options.indexes, index)) options.indexes.push_back(index);
    if (options.indexes.size() > max_indexes) refuse("a space has at most {} indexes", max_indexes);
  }
  for (const auto& [label, value] : options.labels) {
    check_name(label, "label");
    if (!is_utf8(value)) refuse("the label {} is not valid UTF-8", label);
  }
}

// Entries that wait for each other must share a partition, and so must all of a space that is too
// small for its capacity to be shared out.
void Schema::place_entries() {
  SpaceOptions& options = definition_.options;
  const auto in_key = [&](Column column) { return std::ranges::contains(key_, column); };
  if (!options.serial_by.empty()) {
    std::vector<std::string> names{options.serial_by};
    const Column column = serial_column_.emplace(resolve(names)[0]);
    options.serial_by = names[0];
    if (!distribution_.empty() && distribution_ != std::vector{column}) {
      refuse("with serial-by {0}, distribute-by can name {0} and nothing else", options.serial_by);
    }
    if (is_bag() && column == 0) refuse("a bag can't be serial by _id");
    undivided_ = !is_bag() && !in_key(column);
    distribution_ = {column};
  }
  std::ranges::remove_copy_if(distribution_, std::back_inserter(fixed_columns_), in_key);
  // A dead letter stays in its entry's partition.
  const bool takes_dead_letters = is_bag() && find(dead_letter_failed_at);
  undivided_ |= !takes_dead_letters && options.distribute_by.empty() &&
                options.capacity.value_or(UINT64_MAX) <= max_exact_capacity;
  if (distribution_.empty() && !is_bag()) distribution_ = key_;
  if (undivided_) distribution_.clear();
}

void Schema::check_options() const {
  const SpaceOptions& options = definition_.options;
  check_plain_name(options.group, "group");
  if (options.ttl && *options.ttl <= no_wait) refuse("the ttl must be longer than zero");
  if (options.capacity == 0U) refuse("the capacity must be at least 1");
  if (options.evict > Eviction::lru) refuse("evict is either none or lru");
  if (options.back_off < no_wait || options.max_back_off < no_wait)
    refuse("a back-off can't be negative");
  if (options.max_deliveries == 0U) refuse("max-deliveries must be at least 1");
  if (options.max_deliveries.has_value() == options.dead_letter.empty()) {
    refuse("max-deliveries and dead-letter go together");
  }
  if (options.dead_letter == name()) refuse("{} can't be its own dead-letter space", name());
}

std::vector<Column> Schema::resolve(std::vector<std::string>& names) const {
  std::vector<Column> columns = columns_of(names);
  for (std::size_t at = 0; at < names.size(); ++at) names[at] = columns_[columns[at]].name;
  return columns;
}

std::vector<Column> Schema::columns_of(const std::vector<std::string>& names) const {
  std::vector<Column> columns;
  for (const std::string& name : names) {
    const auto column = find(name);
    if (!column) refuse("{}", unknown_field(name));
    if (std::ranges::contains(columns, *column)) refuse("the field {} is listed twice", name);
    columns.push_back(*column);
  }
  return columns;
}

std::optional<Column> Schema::find(std::string_view name) const {
  auto found = by_folded_name_.find(absl::string_view(name.data(), name.size()));
  if (found == by_folded_name_.end()) found = by_folded_name_.find(folded(name));
  if (found == by_folded_name_.end()) return std::nullopt;
  return found->second;
}

std::string Schema::unknown_field(std::string_view name) const {
  name = name.substr(0, 2 * max_name_bytes);
  const std::string wanted = folded(name);
  const Field* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, name.size() / 2) + 1;
  for (const Field& field : definition_.fields) {
    const std::size_t distance = edit_distance(wanted, folded(field.name));
    if (distance < least) std::tie(nearest, least) = std::pair(&field, distance);
  }
  std::string message = fmt::format("{} has no field {}", definition_.name, quote_name(name));
  if (nearest != nullptr)
    return fmt::format("{}; did you mean {}?", message, quote_name(nearest->name));
  constexpr std::size_t listed = 12;
  for (std::size_t at = 0; at < std::min(listed, definition_.fields.size()); ++at) {
    message += (at == 0 ? "; it has " : ", ") + quote_name(definition_.fields[at].name);
  }
  return definition_.fields.size() > listed ? message + ", …" : message;
}

}  // namespace tuplegrid::engine
