#include "engine/filter/json_paths.h"

#include <simdjson.h>

#include "tuplegrid/text.h"

namespace tuplegrid::engine {
namespace {

/// Empty unless it is JSON.
std::optional<std::string> respelt(std::string_view json) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS) return std::nullopt;
  return simdjson::minify(root);
}

}  // namespace

Value json_document(const Call& call) {
  const ValueView document = call.arguments[0];
  if (!has_bytes(document.type())) return document;
  const auto arrows = static_cast<std::size_t>(call.arguments[1].number());
  call.allowance.spend((arrows + 2) * document.bytes().size());
  if (!document.bytes().contains('\\')) return document;
  // SQLite says what is wrong with text that isn't JSON.
  const std::optional<std::string> plain = respelt(document.bytes());
  return plain ? Value(*plain) : Value(document);
}

Value json_step(const Call& call) {
  const ValueView step = call.arguments[0];
  if (!has_bytes(step.type()) || step.bytes().starts_with('$')) return step;
  std::string name = to_json(ValueView(step.bytes()));
  if (name.contains('\\')) name = respelt(name).value_or(name);
  if (!step.bytes().contains('"')) return "$." + name;
  // In a path, quotes can't hold a quote.
  if (step.bytes().find_first_of(".[") == std::string_view::npos)
    return "$." + name.substr(1, name.size() - 2);
  throw Error(ErrorCode::filter_failed, "a JSON name can't have both a quote and a dot or bracket");
}

}  // namespace tuplegrid::engine
