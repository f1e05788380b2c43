#pragma once

#include <fmt/format.h>

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "tuplegrid/definition.h"
#include "tuplegrid/listener.h"
#include "tuplegrid/tuple.h"

// Values as text and as JSON: dates and timestamps in ISO 8601, blobs in base64.

namespace tuplegrid {

/// The value with no quotes around it, and NULL as nothing. `from_text` reads it back.
void append_text(std::string& out, ValueView value);
std::string to_text(ValueView value);

/// Empty if the text doesn't spell a value of that type.
std::optional<Value> from_text(Type type, std::string_view text);

/// JSON on one line. A tuple is an object, a key an array, and an event reads
/// `{"event":"put","key":[1],"version":7,"tuple":{…},"old":{…}}`.
void append_json(std::string& out, ValueView value);
void append_json(std::string& out, const Key& key);
void append_json(std::string& out, const Tuple& tuple);
void append_json(std::string& out, const Event& event);

template <class T>
std::string to_json(const T& item) {
  std::string out;
  append_json(out, item);
  return out;
}

/// Reads a JSON object. A field that the definition has is read as its type, and any other as
/// the type that its JSON suggests. Throws `invalid_tuple`.
Tuple from_json(std::string_view json, const Definition& definition = {});

/// Streams and fmt print these as JSON.
std::ostream& operator<<(std::ostream& out, ValueView value);
std::ostream& operator<<(std::ostream& out, const Value& value);
std::ostream& operator<<(std::ostream& out, const Tuple& tuple);
std::ostream& operator<<(std::ostream& out, const Event& event);

template <class T>
struct JsonFormatter : fmt::formatter<std::string_view> {
  auto format(const T& item, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(to_json(item), context);
  }
};

}  // namespace tuplegrid

template <>
struct fmt::formatter<tuplegrid::ValueView> : tuplegrid::JsonFormatter<tuplegrid::ValueView> {};
template <>
struct fmt::formatter<tuplegrid::Value> : tuplegrid::JsonFormatter<tuplegrid::Value> {};
template <>
struct fmt::formatter<tuplegrid::Tuple> : tuplegrid::JsonFormatter<tuplegrid::Tuple> {};
template <>
struct fmt::formatter<tuplegrid::Event> : tuplegrid::JsonFormatter<tuplegrid::Event> {};
