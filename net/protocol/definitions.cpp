#include "net/protocol/definitions.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/value/schema.h"
#include "tuplegrid/error.h"

namespace tuplegrid::net {

std::string describe(const Index& index) {
  return fmt::format("{} index on ({})", index.kind == IndexKind::hash ? "a hash" : "an ordered",
                     fmt::join(index.fields, ", "));
}

std::string describe(const Field& field) {
  return fmt::format("the field {} {}{}", quote_name(field.name), to_string(field.type),
                     field.required ? " NOT NULL" : "");
}

namespace {

std::string duration_text(Duration duration) {
  return absl::FormatDuration(absl::FromChrono(duration));
}

/// All that a definition says, as phrases that can be compared and shown.
std::vector<std::string> traits_of(const Definition& definition) {
  std::vector<std::string> traits;
  for (const Field& field : definition.fields) traits.push_back(describe(field));
  traits.push_back(definition.key.empty()
                       ? "no primary key"
                       : fmt::format("the primary key ({})", fmt::join(definition.key, ", ")));
  const SpaceOptions& options = definition.options;
  for (const Index& index : options.indexes) traits.push_back(describe(index));
  if (options.is_volatile) traits.emplace_back("volatile");
  if (!options.distribute_by.empty()) {
    traits.push_back(fmt::format("distribute-by ({})", fmt::join(options.distribute_by, ", ")));
  }
  for (const auto& [name, value] : options.labels) {
    traits.push_back(fmt::format("the label {}={}", name, value));
  }
  if (options.ttl) traits.push_back(fmt::format("the ttl {}", duration_text(*options.ttl)));
  if (options.capacity) traits.push_back(fmt::format("the capacity {}", *options.capacity));
  if (options.evict == Eviction::lru) traits.emplace_back("evict lru");
  if (options.max_deliveries)
    traits.push_back(fmt::format("max-deliveries {}", *options.max_deliveries));
  if (!options.dead_letter.empty())
    traits.push_back(fmt::format("the dead-letter space {}", options.dead_letter));
  traits.push_back(fmt::format("a back-off of {} to {}", duration_text(options.back_off),
                               duration_text(options.max_back_off)));
  if (!options.serial_by.empty()) traits.push_back(fmt::format("serial-by {}", options.serial_by));
  traits.push_back(fmt::format("the group {}", options.group));
  return traits;
}

/// Empty if there is none that matters. Names ignore case, and the order of indexes means nothing.
std::string difference(const Definition& existing, const Definition& wanted) {
  std::vector<std::string> only_existing = traits_of(existing);
  std::vector<std::string> only_wanted;
  for (std::string& trait : traits_of(wanted)) {
    const bool keeps_case = trait.starts_with("the label") ||
                            trait.starts_with("the dead-letter") || trait.starts_with("the group");
    const auto same = [&](const std::string& other) {
      return keeps_case ? other == trait : engine::same_name(other, trait);
    };
    if (std::erase_if(only_existing, same) == 0) only_wanted.push_back(std::move(trait));
  }
  std::vector<std::string> parts;
  if (!only_existing.empty())
    parts.push_back(fmt::format("it has {}", fmt::join(only_existing, ", ")));
  if (!only_wanted.empty())
    parts.push_back(fmt::format("you asked for {}", fmt::join(only_wanted, ", ")));
  if (parts.empty() && !std::ranges::equal(existing.fields, wanted.fields, engine::same_name,
                                           &Field::name, &Field::name)) {
    parts.push_back(fmt::format("its fields are in another order: {}", to_declaration(existing)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

void require_same(const Definition& existing, const Definition& wanted) {
  const std::string differs = difference(existing, wanted);
  if (differs.empty()) return;
  throw Error(ErrorCode::definition_conflict,
              fmt::format("the space {} exists with another definition: {}", wanted.name, differs));
}

}  // namespace tuplegrid::net
