#include "cli/import/names.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/unicode.h"

namespace tuplegrid::cli {
namespace {

std::string without_spacing(std::string name) {
  std::erase_if(name, [](char byte) { return byte == ' ' || byte == '-' || byte == '_'; });
  return name;
}

}  // namespace

const Field* field_for(std::string_view heading, const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (same_word(field.name, heading)) return &field;
  }
  const std::string bare = without_spacing(std::string(heading));
  const auto is_close = [&](const Field& field) {
    return same_word(without_spacing(field.name), bare);
  };
  if (bare.empty() || std::ranges::count_if(fields, is_close) != 1) return nullptr;
  return &*std::ranges::find_if(fields, is_close);
}

std::string no_such_field(std::string_view name, const std::vector<Field>& fields) {
  return fmt::format("the space has no field {:.200}. It has {}; `tuplegrid alter --add` adds one",
                     quote_name(name), to_declaration({"", fields}));
}

}  // namespace tuplegrid::cli
