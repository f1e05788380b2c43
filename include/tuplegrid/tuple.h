#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tuplegrid/record.h"
#include "tuplegrid/row_bytes.h"
#include "tuplegrid/value.h"

namespace tuplegrid {

namespace engine {
class Schema;
struct StoredTuple;
}  // namespace engine

struct FieldView {
  std::string_view name;
  ValueView value;
};

class TupleView;

/// A self-describing map of fields. Names ignore ASCII case. A tuple that came from a space has
/// every declared field, in the declared order. Views into it last until it changes, moves or ends.
class Tuple {
 public:
  Tuple() = default;
  Tuple(std::initializer_list<FieldView> fields);
  explicit Tuple(TupleView fields);

  /// For the library: a tuple that reads its fields from a stored row.
  Tuple(std::shared_ptr<const engine::Schema> schema, std::string_view row)
      : schema_(std::move(schema)), row_(row) {}

  std::size_t size() const;
  FieldView field(std::size_t index) const;
  bool contains(std::string_view name) const;

  /// The field's value. Throws `invalid_tuple` if there is no such field.
  ValueView operator[](std::string_view name) const;

  /// Short for `tuple[name].as<T>()`.
  template <class T>
  T get(std::string_view name) const {
    return (*this)[name].as<T>();
  }

  /// The tuple as a struct that was declared with TUPLEGRID_RECORD.
  template <Record T>
  T as() const {
    T record{};
    tuplegrid_fields(&record, [&]<class Member>(std::string_view name, Member T::* member) {
      record.*member = get<Member>(name);
    });
    return record;
  }

  /// Adds the field, or replaces its value.
  Tuple& set(std::string_view name, ValueView value);

  /// The same names with equal values, in any order.
  bool operator==(const Tuple& other) const;

 private:
  friend class Entry;
  friend struct engine::StoredTuple;
  std::optional<ValueView> find(std::string_view name) const;

  std::shared_ptr<const engine::Schema> schema_;
  engine::RowBytes row_;
  std::vector<std::pair<std::string, Value>> fields_;
};

/// A tuple as an argument: a braced list of fields, a Tuple or a declared struct. Not for keeping.
class TupleView {
 public:
  TupleView(std::initializer_list<FieldView> fields) : TupleView(fields.begin(), fields.size()) {}
  TupleView(const std::vector<FieldView>& fields) : TupleView(fields.data(), fields.size()) {}
  TupleView(const Tuple& tuple);
  template <Record T>
  TupleView(const T& record) : source_(&record), read_(read_record<T>) {
    tuplegrid_fields(&record, [this](std::string_view, auto) { ++size_; });
  }

  std::size_t size() const { return size_; }

  /// The fields, either where they lie or in `room`, which must have space for `size()` of them.
  const FieldView* fields(FieldView* room) const {
    if (read_ == nullptr) return static_cast<const FieldView*>(source_);
    read_(source_, room);
    return room;
  }

 private:
  TupleView(const FieldView* fields, std::size_t size) : source_(fields), size_(size) {}

  template <class T>
  static void read_record(const void* source, FieldView* room) {
    const T* record = static_cast<const T*>(source);
    tuplegrid_fields(
        record, [&](std::string_view name, auto member) { *room++ = {name, record->*member}; });
  }

  const void* source_;
  void (*read_)(const void*, FieldView*) = nullptr;
  std::size_t size_ = 0;
};

/// Rises with every write to a key, also across a take and a new put. Never 0.
using Version = std::uint64_t;

/// A stored tuple, as it was when it was read.
class Entry {
 public:
  Entry() = default;
  Entry(Tuple tuple, Version version) : tuple_(std::move(tuple)), version_(version) {}

  /// For the library: an entry of a stored row.
  Entry(const std::shared_ptr<const engine::Schema>& schema, std::string_view row, Version version,
        std::uint32_t deliveries)
      : tuple_(schema, row), version_(version), deliveries_(deliveries) {}

  const Tuple& tuple() const { return tuple_; }
  Key key() const;
  Version version() const { return version_; }

  /// How often a LOCK browser has delivered the entry, less the times that it was released.
  std::uint32_t deliveries() const { return deliveries_; }

 private:
  Tuple tuple_;
  Version version_ = 0;
  std::uint32_t deliveries_ = 0;
};

}  // namespace tuplegrid
