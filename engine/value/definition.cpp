#include "tuplegrid/definition.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

namespace tuplegrid {

std::string quote_name(std::string_view name) {
  const auto in_word = [](char byte) { return absl::ascii_isalnum(byte) || byte == '_'; };
  const bool plain = !name.empty() && !absl::ascii_isdigit(name[0]) &&
                     std::ranges::all_of(name, in_word) &&
                     sqlite3_keyword_check(name.data(), static_cast<int>(name.size())) == 0;
  if (plain) return std::string(name);
  return '"' + absl::StrReplaceAll({name.data(), name.size()}, {{"\"", "\"\""}}) + '"';
}

std::string to_declaration(const Definition& definition) {
  const std::vector<std::string>& key = definition.key;
  std::vector<std::string> parts;
  for (const Field& field : definition.fields) {
    const bool in_key = std::ranges::contains(key, field.name);
    std::string& part = parts.emplace_back(quote_name(field.name));
    part += fmt::format(" {}", to_string(field.type));
    if (in_key && key.size() == 1) part += " PRIMARY KEY";
    if (!in_key && field.required) part += " NOT NULL";
  }
  if (key.size() > 1) {
    std::vector<std::string> names(key.size());
    std::ranges::transform(key, names.begin(), quote_name);
    parts.push_back(fmt::format("PRIMARY KEY ({})", fmt::join(names, ", ")));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace tuplegrid
