#include "net/http/input.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>

#include "tuplegrid/text.h"

namespace tuplegrid::http {
namespace {

// Each takes far more memory than its least text, "{},".
constexpr std::size_t max_elements = 1'000'000;

void require_known(std::string_view name, std::string_view known) {
  const std::vector<std::string_view> names = split(known, ' ');
  if (!name.empty() && std::ranges::find(names, name) != names.end()) return;
  refuse_argument(
      "{:?} is not an option here, where {}", name.substr(0, 60),
      known.empty() ? "there are none" : fmt::format("they are: {}", fmt::join(names, ", ")));
}

Tuple read_object(std::string_view json, std::string_view name) {
  try {
    return from_json(json);
  } catch (const Error& error) {
    refuse_argument("in {}: {}", name, error.what());
  }
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        refuse_argument("a % in a URL needs two hexadecimal digits; % itself is written %25");
      }
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  if (!from_text(Type::text, decoded)) refuse_argument("the URL is not in UTF-8");
  return decoded;
}

std::vector<std::string_view> json_elements(std::string_view json, std::string_view name) {
  const simdjson::padded_string padded(json);
  simdjson::ondemand::parser parser;
  std::vector<std::string_view> elements;
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    for (simdjson::ondemand::value element : document.get_array()) {
      if (elements.size() == max_elements) {
        throw Error(ErrorCode::too_large,
                    fmt::format("the array in {} has over {} elements", name, max_elements));
      }
      const std::string_view text = simdjson::to_json_string(element);
      elements.push_back(json.substr(text.data() - padded.data(), text.size()));
    }
    if (document.current_location().error() == simdjson::OUT_OF_BOUNDS) return elements;
  } catch (const simdjson::simdjson_error& error) {
    refuse_argument("{} must be a JSON array: {}", name, error.what());
  }
  refuse_argument("there is more after the JSON array in {}", name);
}

std::vector<Value> json_values(std::string_view json, std::string_view name) {
  std::vector<Value> values;
  for (const std::string_view element : json_elements(json, name)) {
    values.emplace_back(read_object(fmt::format(R"({{"element":{}}})", element), name)["element"]);
  }
  return values;
}

Options Options::of_query(std::string_view query, std::string_view known) {
  std::string spaced(query);
  std::ranges::replace(spaced, '+', ' ');
  Options options;
  options.is_all_text_ = true;
  for (const std::string_view pair : split(spaced, '&')) {
    if (pair.empty()) continue;
    const std::string_view encoded_name = pair.substr(0, pair.find('='));
    const std::string name = percent_decode(encoded_name);
    require_known(name, known);
    if (options.values_.contains(name)) refuse_argument("{} is given twice", name);
    options.values_.set(
        name, percent_decode(pair.substr(std::min(pair.size(), encoded_name.size() + 1))));
  }
  return options;
}

Options Options::of_json(std::string_view json, std::string_view known) {
  Options options;
  if (!json.empty()) options.values_ = read_object(json, "the body");
  for (std::size_t at = 0; at < options.values_.size(); ++at) {
    require_known(options.values_.field(at).name, known);
  }
  return options;
}

std::optional<Value> Options::value(std::string_view name, Type type) const {
  if (!values_.contains(name) || values_[name].is_null()) return std::nullopt;
  const ValueView given = values_[name];
  if (given.type() == type) return given;
  if (is_all_text_) {
    if (auto read = from_text(type, given.bytes())) return read;
  }
  refuse_argument("{} takes {}, not {:.60}", name,
                  type == Type::json ? "an array or an object" : to_string(type), to_json(given));
}

std::string Options::text(std::string_view name, std::string_view otherwise) const {
  return value(name, Type::text).value_or(otherwise).as<std::string>();
}

bool Options::flag(std::string_view name) const {
  return value(name, Type::boolean).value_or(false).as<bool>();
}

std::optional<std::uint64_t> Options::count(std::string_view name, std::uint64_t least,
                                            std::uint64_t most) const {
  const auto given = value(name, Type::integer);
  if (!given) return std::nullopt;
  const auto number = given->as<std::int64_t>();
  if (std::cmp_less(number, least) || std::cmp_greater(number, most)) {
    refuse_argument("{} takes a number from {} to {}, not {}", name, least, most, number);
  }
  return number;
}

std::optional<Duration> Options::milliseconds(std::string_view name, Duration least,
                                              Duration most) const {
  constexpr std::chrono::milliseconds unit(1);
  const auto number = count(name, least / unit, most / unit);
  if (!number) return std::nullopt;
  return static_cast<std::int64_t>(*number) * unit;
}

std::vector<Value> Options::list(std::string_view name) const {
  const auto array = value(name, Type::json);
  return array ? json_values(array->view().bytes(), name) : std::vector<Value>();
}

}  // namespace tuplegrid::http
