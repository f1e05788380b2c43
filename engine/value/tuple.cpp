#include "tuplegrid/tuple.h"

#include <fmt/format.h>

#include "engine/value/schema.h"
#include "tuplegrid/error.h"

namespace tuplegrid {

Tuple::Tuple(std::initializer_list<FieldView> fields) : Tuple(TupleView(fields)) {}

Tuple::Tuple(TupleView fields) {
  std::vector<FieldView> room(fields.size());
  fields_.reserve(fields.size());
  for (const FieldView& field : std::span(fields.fields(room.data()), fields.size())) {
    fields_.emplace_back(field.name, field.value);
  }
}

std::size_t Tuple::size() const {
  return schema_ ? schema_->definition().fields.size() : fields_.size();
}

FieldView Tuple::field(std::size_t index) const {
  if (index >= size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("there is no field {} in a tuple of {}", index, size()));
  }
  if (!schema_) return {fields_[index].first, fields_[index].second};
  const std::size_t column = index + schema_->first_field();
  return {schema_->columns()[column].name, schema_->value(engine::Row(row_.data()), column)};
}

std::optional<ValueView> Tuple::find(std::string_view name) const {
  if (schema_) {
    const auto column = schema_->find(name);
    if (column) return schema_->value(engine::Row(row_.data()), *column);
  }
  for (const auto& [own_name, value] : fields_) {
    if (engine::same_name(own_name, name)) return value.view();
  }
  return {};
}

bool Tuple::contains(std::string_view name) const { return find(name).has_value(); }

ValueView Tuple::operator[](std::string_view name) const {
  if (const auto value = find(name)) return *value;
  throw Error(ErrorCode::invalid_tuple, schema_ ? schema_->unknown_field(name)
                                                : fmt::format("the tuple has no field {}", name));
}

Tuple& Tuple::set(std::string_view name, ValueView value) {
  // Either argument may point into this tuple.
  std::pair<std::string, Value> field(name, value);
  if (schema_) *this = Tuple(TupleView(*this));
  for (auto& [own_name, own_value] : fields_) {
    if (!engine::same_name(own_name, field.first)) continue;
    own_value = std::move(field.second);
    return *this;
  }
  fields_.push_back(std::move(field));
  return *this;
}

bool Tuple::operator==(const Tuple& other) const {
  if (size() != other.size()) return false;
  for (std::size_t index = 0; index < size(); ++index) {
    const FieldView own = field(index);
    const auto others = other.find(own.name);
    if (!others || *others != own.value) return false;
  }
  return true;
}

TupleView::TupleView(const Tuple& tuple) : source_(&tuple), size_(tuple.size()) {
  read_ = [](const void* source, FieldView* room) {
    const auto& whole = *static_cast<const Tuple*>(source);
    for (std::size_t index = 0; index < whole.size(); ++index) room[index] = whole.field(index);
  };
}

Key Entry::key() const {
  Key key;
  if (const engine::Schema* schema = tuple_.schema_.get()) {
    for (const engine::Column column : schema->key()) {
      key.emplace_back(schema->value(engine::Row(tuple_.row_.data()), column));
    }
  }
  return key;
}

}  // namespace tuplegrid
