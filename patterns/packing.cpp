#include "patterns/packing.h"

#include <algorithm>
#include <array>

#include "tuplegrid/text.h"

namespace tuplegrid::patterns {
namespace {

// The type, and then the number or the length, lowest byte first.
constexpr std::size_t head_bytes = 9;

bool converts(Type from, Type to) {
  if (to == Type::real) return from == Type::integer;
  if (to == Type::timestamp) return from == Type::text || from == Type::date;
  return to == Type::date && from == Type::text;
}

}  // namespace

void pack(Packed& out, ValueView value) {
  std::array<char, head_bytes> head{static_cast<char>(value.type())};
  for (std::size_t at = 1; at < head_bytes; ++at) {
    head[at] = static_cast<char>(value.number() >> (8 * (at - 1)));
  }
  out.append(head.data(), head.data() + head.size());
  if (has_bytes(value.type())) out.append(value.bytes());
}

Values unpack(std::string_view bytes) {
  const auto cut = [&](std::uint64_t size) {
    if (size > bytes.size()) throw Error(ErrorCode::invalid_tuple, "a stored list is cut short");
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  };
  Values values;
  while (!bytes.empty()) {
    const std::string_view head = cut(head_bytes);
    const auto type = static_cast<Type>(head[0]);
    if (type > Type::json) throw Error(ErrorCode::invalid_tuple, "a stored list is malformed");
    std::uint64_t number = 0;
    for (std::size_t at = head_bytes - 1; at > 0; --at) {
      number = number << 8 | static_cast<unsigned char>(head[at]);
    }
    values.emplace_back(has_bytes(type)
                            ? ValueView::of_bytes(type, cut(number))
                            : ValueView::of_number(type, static_cast<std::int64_t>(number)));
  }
  return values;
}

KeyShape::KeyShape(const Definition& definition) : space_(definition.name) {
  if (definition.key.empty()) fields_.push_back({"_id", Type::integer});
  for (const std::string& name : definition.key) {
    const auto field = std::ranges::find(definition.fields, name, &Field::name);
    if (field == definition.fields.end()) {
      throw Error(ErrorCode::invalid_definition, fmt::format("{} has no field {}", space_, name));
    }
    fields_.push_back(*field);
  }
}

void KeyShape::check_size(KeyView key) const {
  if (key.size() == fields_.size()) return;
  throw Error(ErrorCode::invalid_tuple, fmt::format("the key of {} has {} values, not {}", space_,
                                                    fields_.size(), key.size()));
}

Value KeyShape::conform_part(std::size_t part, ValueView value) const {
  const Type type = fields_[part].type;
  if (value.type() == type) return type == Type::real && value.real() == 0 ? 0.0 : value;
  if (converts(value.type(), type)) {
    if (std::optional<Value> converted = from_text(type, to_text(value))) return *converted;
  }
  throw Error(ErrorCode::invalid_tuple,
              fmt::format("the key field {} of {} is {}, and can't hold this {}",
                          quote_name(fields_[part].name), space_, to_string(type),
                          to_string(value.type())));
}

Key KeyShape::conform(KeyView key) const {
  check_size(key);
  Key parts;
  for (std::size_t at = 0; at < key.size(); ++at) parts.push_back(conform_part(at, key[at]));
  return parts;
}

std::string KeyShape::packed(KeyView key) const {
  check_size(key);
  Packed bytes;
  for (std::size_t at = 0; at < key.size(); ++at) pack(bytes, conform_part(at, key[at]));
  return {bytes.data(), bytes.size()};
}

Key KeyShape::key_of(TupleView tuple) const {
  const Tuple whole(tuple);
  Key key;
  for (const Field& field : fields_) key.push_back(conform_part(key.size(), whole[field.name]));
  return key;
}

const Definition& require_key(const Definition& definition, std::string_view user) {
  if (!definition.key.empty()) return definition;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{} needs a space with a key, and {} is a bag", user, definition.name));
}

}  // namespace tuplegrid::patterns
