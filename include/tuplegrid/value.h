#pragma once

#include <bit>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tuplegrid {

/// The eight field types (`real` is DOUBLE), and the type of NULL.
enum class Type : std::uint8_t { null, boolean, integer, real, text, blob, date, timestamp, json };

/// The type's SQL name, such as "DOUBLE".
std::string_view to_string(Type type);

/// Whether values of the type are strings of bytes.
constexpr bool has_bytes(Type type) {
  return type == Type::text || type == Type::blob || type == Type::json;
}

/// Dates and timestamps (UTC) lie in the years 0001 to 9999.
using Date = std::chrono::sys_days;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

struct Blob {
  std::string bytes;
  bool operator==(const Blob&) const = default;
};

struct Json {
  std::string text;
  bool operator==(const Json&) const = default;
};

/// A value whose bytes belong to someone else, as with `std::string_view`.
class ValueView {
 public:
  ValueView() = default;
  ValueView(std::nullptr_t) {}
  ValueView(std::nullopt_t) {}
  template <std::same_as<bool> T>
  ValueView(T value) : ValueView(of_number(Type::boolean, value ? 1 : 0)) {}
  template <std::integral T>
    requires(!std::same_as<T, bool> && !std::same_as<T, char>)
  ValueView(T value) : ValueView(of_number(Type::integer, narrow<std::int64_t>(value))) {}
  template <std::floating_point T>
  ValueView(T value) : type_(Type::real), number_(std::bit_cast<std::int64_t>(double{value})) {}
  ValueView(std::string_view text) : ValueView(of_bytes(Type::text, text)) {}
  ValueView(const char* text) : ValueView(std::string_view(text)) {}
  ValueView(const std::string& text) : ValueView(std::string_view(text)) {}
  ValueView(const Blob& blob) : ValueView(of_bytes(Type::blob, blob.bytes)) {}
  ValueView(const Json& json) : ValueView(of_bytes(Type::json, json.text)) {}
  ValueView(Date date) : ValueView(of_number(Type::date, date.time_since_epoch().count())) {}
  ValueView(std::chrono::year_month_day date) : ValueView(date.ok() ? Date(date) : Date::max()) {}
  template <class Unit>
  ValueView(std::chrono::sys_time<Unit> time)
      : type_(Type::timestamp),
        number_(std::chrono::floor<std::chrono::microseconds>(time).time_since_epoch().count()) {}
  template <class T>
  ValueView(const std::optional<T>& value) : ValueView(value ? ValueView(*value) : ValueView()) {}

  static ValueView of_number(Type type, std::int64_t number) { return {type, number, nullptr}; }
  static ValueView of_bytes(Type type, std::string_view bytes) {
    return {type, static_cast<std::int64_t>(bytes.size()), bytes.data()};
  }

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::null; }

  /// The value as `T`: bool, an integer type, double, std::string, std::string_view, Blob, Json,
  /// Date, Timestamp, or a std::optional of one, which is empty for NULL. Throws `invalid_tuple`
  /// if the value is of another type or doesn't fit.
  template <class T>
  T as() const;

  /// Unchecked access. `number()` is 0 or 1, the integer, or the days or microseconds since 1970.
  std::int64_t number() const { return number_; }
  double real() const { return std::bit_cast<double>(number_); }
  std::string_view bytes() const { return {data_, static_cast<std::size_t>(number_)}; }

 private:
  ValueView(Type type, std::int64_t number, const char* data)
      : type_(type), number_(number), data_(data) {}

  template <class To, class From>
  static To narrow(From value) {
    if (!std::in_range<To>(value)) throw_out_of_range(std::to_string(value));
    return static_cast<To>(value);
  }
  const ValueView& expect(Type type) const {
    if (type_ != type) throw_not_a(type);
    return *this;
  }
  [[noreturn]] static void throw_out_of_range(const std::string& number);
  [[noreturn]] void throw_not_a(Type type) const;

  Type type_ = Type::null;
  std::int64_t number_ = 0;
  const char* data_ = nullptr;
};

/// Equal in type and content, or equal as numbers. Unlike in a filter, NULL equals NULL.
bool operator==(ValueView left, ValueView right);

/// A value that owns its bytes. It is made from whatever a ValueView is.
class Value {
 public:
  Value() = default;
  template <class T>
    requires(!std::same_as<T, Value> && std::convertible_to<const T&, ValueView>)
  Value(const T& value) {
    const ValueView view = value;
    type_ = view.type();
    number_ = view.number();
    if (has_bytes(type_)) bytes_ = view.bytes();
  }

  ValueView view() const {
    return has_bytes(type_) ? ValueView::of_bytes(type_, bytes_)
                            : ValueView::of_number(type_, number_);
  }
  operator ValueView() const { return view(); }

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::null; }
  template <class T>
  T as() const {
    return view().as<T>();
  }

 private:
  Type type_ = Type::null;
  std::int64_t number_ = 0;
  std::string bytes_;
};

/// The values of an entry's primary key, in its order. In a bag, the entry's `_id`.
using Key = std::vector<Value>;

/// A key as an argument: `7`, `{"eu", 7}` or a Key. Not for keeping.
class KeyView {
 public:
  template <std::convertible_to<ValueView> T>
  KeyView(const T& value) : single_(value) {}
  KeyView(std::initializer_list<ValueView> values) : size_(values.size()) {
    views_ = std::data(values);
  }
  KeyView(const Key& key) : values_(key.data()), size_(key.size()) {}

  std::size_t size() const { return size_; }
  ValueView operator[](std::size_t index) const {
    if (views_ != nullptr) return views_[index];
    return values_ != nullptr ? values_[index].view() : single_;
  }

 private:
  ValueView single_;
  const ValueView* views_ = nullptr;
  const Value* values_ = nullptr;
  std::size_t size_ = 1;
};

template <class T>
T ValueView::as() const {
  if constexpr (requires { requires std::same_as<T, std::optional<typename T::value_type>>; }) {
    return is_null() ? T() : T(as<typename T::value_type>());
  } else if constexpr (std::same_as<T, Value>) {
    return *this;
  } else if constexpr (std::same_as<T, bool>) {
    return expect(Type::boolean).number() != 0;
  } else if constexpr (std::integral<T>) {
    return narrow<T>(expect(Type::integer).number());
  } else if constexpr (std::floating_point<T>) {
    if (type_ == Type::integer) return static_cast<T>(number_);
    return static_cast<T>(expect(Type::real).real());
  } else if constexpr (std::same_as<T, Blob>) {
    return Blob{std::string(expect(Type::blob).bytes())};
  } else if constexpr (std::same_as<T, Json>) {
    return Json{std::string(expect(Type::json).bytes())};
  } else if constexpr (std::same_as<T, Date> || std::same_as<T, std::chrono::year_month_day>) {
    return Date(std::chrono::days(expect(Type::date).number()));
  } else if constexpr (std::convertible_to<Timestamp, T>) {
    return Timestamp(std::chrono::microseconds(expect(Type::timestamp).number()));
  } else {
    return T(has_bytes(type_) ? bytes() : expect(Type::text).bytes());
  }
}

}  // namespace tuplegrid
