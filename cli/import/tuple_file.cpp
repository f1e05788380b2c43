#include "cli/import/tuple_file.h"

#include <algorithm>
#include <utility>

#include "cli/import/names.h"
#include "cli/lines.h"
#include "cli/message.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::uint64_t lines_of_a_title = 20;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

// The header of a TSV file may start with # too.
bool is_comment(std::string_view line) {
  return starts_with_any(line, {"#", "//", "```"}) && !line.contains('\t');
}

std::string squeezed(std::string text) {
  std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\t'; });
  return text;
}

// Under a title, that is. Such a line is hardly a cell, which would have quotes around it.
bool has_json_object(std::string_view start) {
  Lines lines([&] { return std::exchange(start, {}); });
  for (auto line = lines.next(); line && lines.number() <= lines_of_a_title; line = lines.next()) {
    if (squeezed(std::string(*line)).starts_with("{\"") && from_text(Type::json, *line))
      return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<TupleFile> open_file(Source& source, const FileOptions& options,
                                     const std::vector<Field>& declared) {
  source.rewind();
  const std::string_view start = source.read();
  std::string_view unread = start;
  Lines lines([&] { return std::exchange(unread, {}); });
  auto line = lines.next();
  // An empty space is exported as JSON Lines of no lines.
  if (!line && !declared.empty()) return open_json_lines(source, options, declared);
  // JSON under a comment must not pass for a column of text.
  while (line && is_comment(*line)) line = lines.next();
  const std::string first = squeezed(std::string(line.value_or("")));
  const bool is_header = options.header_line || field_for(line.value_or(""), declared) != nullptr;
  const std::string opening = first + squeezed(std::string(lines.next().value_or("")));

  if (opening.starts_with("[{")) {
    fail("this is a JSON array, not JSON Lines; convert it with: jq -c '.[]'");
  }
  if (first == "{") fail("this JSON has several lines to an object; convert it with: jq -c .");
  const bool is_json = starts_with_any(first, {"{\"", "{'", "{}"}) ||
                       (first.starts_with('[') && from_text(Type::json, first)) ||
                       (!is_header && has_json_object(start));
  return (is_json ? open_json_lines : open_csv)(source, options, declared);
}

}  // namespace tuplegrid::cli
