#pragma once

#include <string>

#include "tuplegrid/text.h"

namespace tuplegrid::http {

/// A Tuple serves as a JSON object, and these nest one, or a list of things, in another.
inline Json json_object(const Tuple& members) { return {to_json(members)}; }

template <class Items, class Describe = std::identity>
Json json_array(const Items& items, Describe describe = {}) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += ',';
    append_json(text, describe(item));
  }
  return {text + ']'};
}

inline Tuple describe_entry(const Entry& entry) {
  return {{"key", Json{to_json(entry.key())}},
          {"version", entry.version()},
          {"deliveries", entry.deliveries()},
          {"tuple", json_object(entry.tuple())}};
}

}  // namespace tuplegrid::http
