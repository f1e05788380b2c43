#include <absl/strings/ascii.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>

#include "engine/value/per_thread.h"
#include "engine/value/schema.h"
#include "tuplegrid/error.h"
#include "tuplegrid/text.h"

namespace tuplegrid {
namespace {

// JSON has no word for infinity, but most readers take this number for it.
constexpr std::string_view infinity = "1e999";

void append_escape(std::string& out, unsigned char code) {
  constexpr std::string_view plain = "\"\\\n\r\t";
  constexpr std::string_view escaped = "\"\\nrt";
  if (const std::size_t at = plain.find(static_cast<char>(code)); at != std::string_view::npos) {
    out += {'\\', escaped[at]};
  } else {
    out += fmt::format("\\u{:04x}", code);
  }
}

// JSON would allow DEL and U+0080 to U+009F as they are, but a terminal obeys them.
void append_string(std::string& out, std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  out += '"';
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const unsigned char code = byte(at);
    const bool high_control = code == 0xc2 && at + 1 < text.size() && byte(at + 1) < 0xa0;
    if (code >= ' ' && code != '"' && code != '\\' && code != 0x7f && !high_control) continue;
    out.append(text, copied, at - copied);
    append_escape(out, high_control ? byte(++at) : code);
    copied = at + 1;
  }
  out.append(text, copied);
  out += '"';
}

// Inside a JSON string a line break is escaped, so one that isn't can go, with its indentation.
void append_on_one_line(std::string& out, std::string_view json) {
  while (!json.empty()) {
    const std::size_t end = json.find_first_of("\r\n");
    out += json.substr(0, end);
    json.remove_prefix(std::min(json.find_first_not_of("\r\n\t ", end), json.size()));
  }
}

template <class... Arguments>
[[noreturn]] void refuse_json(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorCode::invalid_tuple, fmt::format(format, std::forward<Arguments>(arguments)...));
}

namespace ondemand = simdjson::ondemand;

std::string_view trimmed(std::string_view token) {
  while (!token.empty() && absl::ascii_isspace(token.back())) token.remove_suffix(1);
  return token;
}

Value read_json_number(ondemand::value json, std::string_view name, Type declared) {
  const std::string_view token = trimmed(json.raw_json_token());
  const bool negative = token.starts_with('-');
  if (token.substr(negative ? 1 : 0) == infinity) {
    return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
  }
  const bool whole = token.find_first_of(".eE") == std::string_view::npos;
  const Type type = whole && declared != Type::real ? Type::integer : Type::real;
  if (json.get_double().error() != simdjson::SUCCESS) {
    refuse_json("{}: {:.40} is not a JSON number that a field can hold", quote_name(name), token);
  }
  if (auto number = from_text(type, token)) return std::move(*number);
  refuse_json("{}: {:.40} doesn't fit {}", quote_name(name), token,
              type == Type::integer ? "a 64-bit INTEGER" : "a DOUBLE exactly");
}

Value read_string(std::string_view text, std::string_view name, Type declared) {
  if (declared != Type::blob && declared != Type::date && declared != Type::timestamp) return text;
  if (auto value = from_text(declared, text)) return std::move(*value);
  refuse_json("{} is {}, and {:.40} is not in {}", quote_name(name), to_string(declared),
              to_json(ValueView(text)),
              declared == Type::blob ? "base64" : "that form of ISO 8601");
}

Value read_embedded(ondemand::value json, std::string_view name) {
  auto value = from_text(Type::json, trimmed(simdjson::to_json_string(json).value()));
  if (!value) refuse_json("{} is not valid JSON, or has over 1,023 levels", quote_name(name));
  return std::move(*value);
}

// `declared` has the type NULL for a field that the definition lacks.
Value read_value(ondemand::value json, std::string_view name, const Field& declared) {
  const ondemand::json_type kind = json.type().value();
  if (kind == ondemand::json_type::null && !(declared.type == Type::json && declared.required)) {
    if (trimmed(json.raw_json_token()) != "null")
      throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
    return {};
  }
  if (declared.type == Type::json) return read_embedded(json, name);
  switch (kind) {
    case ondemand::json_type::boolean:
      return json.get_bool().value();
    case ondemand::json_type::number:
      return read_json_number(json, name, declared.type);
    case ondemand::json_type::string:
      return read_string(json.get_string().value(), name, declared.type);
    default:
      return read_embedded(json, name);
  }
}

const Field& find_field(const Definition& definition, std::string_view name, std::size_t guess) {
  static const Field undeclared{"", Type::null};
  const auto has_name = [&](const Field& field) { return engine::same_name(field.name, name); };
  const std::vector<Field>& fields = definition.fields;
  if (guess < fields.size() && has_name(fields[guess])) return fields[guess];
  const auto found = std::ranges::find_if(fields, has_name);
  return found == fields.end() ? undeclared : *found;
}

Tuple read_object(ondemand::document& document, const Definition& definition) {
  if (document.type().value() != ondemand::json_type::object) {
    refuse_json(R"(a tuple is a JSON object, such as {{"id": 1}})");
  }
  Tuple tuple;
  for (auto member : document.get_object()) {
    const std::string_view name = member.unescaped_key().value();
    const std::size_t count = tuple.size();
    if (count > max_fields) refuse_json("a tuple has at most {} fields", max_fields);
    const Field& declared = find_field(definition, name, count);
    const Value value = read_value(member.value().value(), name, declared);
    if (declared.type != Type::null && !value.is_null() && value.type() != declared.type) {
      refuse_json("{} is {}, and {:.40} is {}", quote_name(declared.name), to_string(declared.type),
                  to_json(value), to_string(value.type()));
    }
    if (tuple.set(name, value).size() == count) refuse_json("{} is given twice", quote_name(name));
  }
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
    refuse_json("there is more after the JSON object");
  }
  return tuple;
}

}  // namespace

void append_json(std::string& out, ValueView value) {
  switch (value.type()) {
    case Type::null:
      out += "null";
      return;
    case Type::text:
      return append_string(out, value.bytes());
    case Type::json:
      return append_on_one_line(out, value.bytes());
    case Type::boolean:
    case Type::integer:
      return append_text(out, value);
    case Type::real:
      if (std::isfinite(value.real())) return append_text(out, value);
      if (std::isnan(value.real())) break;
      if (value.real() < 0) out += '-';
      out += infinity;
      return;
    default:
      break;
  }
  out += '"';
  append_text(out, value);
  out += '"';
}

void append_json(std::string& out, const Key& key) {
  out += '[';
  for (const Value& value : key) {
    if (&value != key.data()) out += ',';
    append_json(out, value.view());
  }
  out += ']';
}

void append_json(std::string& out, const Tuple& tuple) {
  out += '{';
  for (std::size_t index = 0, size = tuple.size(); index < size; ++index) {
    const FieldView field = tuple.field(index);
    if (index > 0) out += ',';
    append_string(out, field.name);
    out += ':';
    append_json(out, field.value);
  }
  out += '}';
}

void append_json(std::string& out, const Event& event) {
  out += R"({"event":)";
  append_string(out, to_string(event.kind));
  if (event.tuple().size() > 0) {
    out += R"(,"key":)";
    append_json(out, event.key());
    out += R"(,"version":)";
    out += fmt::format_int(event.version()).c_str();
    out += R"(,"tuple":)";
    append_json(out, event.tuple());
  }
  if (event.old) {
    out += R"(,"old":)";
    append_json(out, *event.old);
  }
  out += '}';
}

Tuple from_json(std::string_view json, const Definition& definition) {
  // A parser keeps several times the size of its largest input, so only a small one is kept.
  constexpr std::size_t kept_bytes = std::size_t{1} << 20;
  auto& kept = engine::per_thread<ondemand::parser, Tuple>();
  ondemand::parser large;
  const simdjson::padded_string padded(json);
  try {
    ondemand::document document = (json.size() > kept_bytes ? large : kept).iterate(padded);
    return read_object(document, definition);
  } catch (const simdjson::simdjson_error& error) {
    refuse_json("not valid JSON: {}", error.what());
  }
}

std::ostream& operator<<(std::ostream& out, ValueView value) { return out << to_json(value); }
std::ostream& operator<<(std::ostream& out, const Value& value) { return out << value.view(); }
std::ostream& operator<<(std::ostream& out, const Tuple& tuple) { return out << to_json(tuple); }
std::ostream& operator<<(std::ostream& out, const Event& event) { return out << to_json(event); }

}  // namespace tuplegrid
