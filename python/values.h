#pragma once

// Values, tuples, keys and durations, from Python and back.

#include <pybind11/pybind11.h>
// After Python.h, which it needs.
#include <datetime.h>
#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "python/interpreter.h"
#include "tuplegrid/duration.h"
#include "tuplegrid/error.h"
#include "tuplegrid/filter.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid::python {

/// What tuplegrid/records.py defines. Never freed, since threads may outlive the module.
inline struct Records {
  py::handle module, entry, event, result, json, encode_json, decode_json, epoch;
} records;

inline void import_records() {
  PyDateTime_IMPORT;
  const py::handle module = py::module_::import("tuplegrid.records").release();
  const auto find = [&](const char* name) { return py::object(module.attr(name)).release(); };
  records = {module,       find("Entry"),       find("Event"),       find("Result"),
             find("Json"), find("encode_json"), find("decode_json"), find("EPOCH")};
}

inline const char* type_name(py::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// The view lasts as long as the object.
inline std::string_view utf8_of(py::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw py::error_already_set();
  return {bytes, static_cast<std::size_t>(size)};
}

inline Timestamp timestamp_of(py::handle time) {
  if (!PyDateTime_Check(time.ptr())) throw py::type_error("a datetime is needed");
  if (PyDateTime_DATE_GET_TZINFO(time.ptr()) == Py_None) {
    throw py::value_error("the datetime has no time zone; give it one, such as datetime.UTC");
  }
  const py::object since = time - records.epoch;
  if (!PyDelta_Check(since.ptr())) throw py::value_error("the datetime names no instant");
  return Timestamp(std::chrono::days(PyDateTime_DELTA_GET_DAYS(since.ptr())) +
                   std::chrono::seconds(PyDateTime_DELTA_GET_SECONDS(since.ptr())) +
                   std::chrono::microseconds(PyDateTime_DELTA_GET_MICROSECONDS(since.ptr())));
}

inline std::int64_t integer_of(py::handle number) {
  int overflow = 0;
  const std::int64_t integer = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow != 0) throw py::value_error("the integer doesn't fit in 64 bits");
  if (integer == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return integer;
}

/// May replace the object with the one that has the view's bytes.
inline ValueView view_of(py::object& object) {
  PyObject* const raw = object.ptr();
  if (PyUnicode_Check(raw)) return utf8_of(object);
  if (raw == Py_None) return nullptr;
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyIndex_Check(raw)) return integer_of(object);
  if (PyFloat_Check(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyDateTime_Check(raw)) return timestamp_of(object);
  if (PyDate_Check(raw)) {
    return std::chrono::year(PyDateTime_GET_YEAR(raw)) / PyDateTime_GET_MONTH(raw) /
           PyDateTime_GET_DAY(raw);
  }
  if (PyBytes_Check(raw) || PyByteArray_Check(raw) || PyMemoryView_Check(raw)) {
    object = checked(PyBytes_FromObject(raw));
    return ValueView::of_bytes(Type::blob, std::string_view(py::bytes(object)));
  }
  if (PyDict_Check(raw) || PyList_Check(raw) || py::isinstance(object, records.json)) {
    object = records.encode_json(object);
    return ValueView::of_bytes(Type::json, utf8_of(object));
  }
  throw py::value_error(fmt::format("no type of field holds a {}", type_name(object)));
}

/// The same, but throws an Error that says which value was wrong.
inline ValueView view_of(py::object& object, ErrorCode code, std::string_view role,
                         std::string_view name = {}) {
  std::string why;
  try {
    return view_of(object);
  } catch (const py::value_error& error) {
    why = error.what();
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
    why = py::str(error.value());
  }
  throw Error(code, fmt::format("in {}{}: {}", role, name, why));
}

inline std::vector<Value> values_of(py::handle objects, ErrorCode code, std::string_view role) {
  std::vector<Value> values;
  for (const py::handle item : objects) {
    auto object = py::reinterpret_borrow<py::object>(item);
    values.emplace_back(view_of(object, code, role));
  }
  return values;
}

/// One value, or a tuple of them.
inline Key key_of(py::handle key) {
  constexpr ErrorCode code = ErrorCode::invalid_tuple;
  if (PyTuple_Check(key.ptr())) return values_of(key, code, "the key");
  auto object = py::reinterpret_borrow<py::object>(key);
  return {view_of(object, code, "the key")};
}

inline Filter filter_of(std::string condition, const py::args& parameters) {
  return {std::move(condition),
          values_of(parameters, ErrorCode::invalid_filter, "a parameter of the filter")};
}

/// A copy, since other threads may change the dict once the GIL is released.
inline Tuple tuple_of(py::handle dict) {
  if (!PyDict_Check(dict.ptr())) {
    throw py::type_error(fmt::format("a tuple is given as a dict, not as {}", type_name(dict)));
  }
  std::vector<FieldView> fields;
  std::vector<py::object> owners;
  fields.reserve(py::len(dict));
  owners.reserve(2 * fields.capacity());
  for (const auto [name, value] : py::reinterpret_borrow<py::dict>(dict)) {
    if (!PyUnicode_Check(name.ptr())) {
      throw py::type_error(fmt::format("a field's name is a str, not {}", type_name(name)));
    }
    const std::string_view text =
        utf8_of(owners.emplace_back(py::reinterpret_borrow<py::object>(name)));
    py::object& owner = owners.emplace_back(py::reinterpret_borrow<py::object>(value));
    fields.push_back({text, view_of(owner, ErrorCode::invalid_tuple, "the field ", text)});
  }
  return Tuple(TupleView(fields));
}

/// Seconds or a timedelta.
inline Duration duration_of(py::handle length) {
  const double seconds = PyDelta_Check(length.ptr()) ? length.attr("total_seconds")().cast<double>()
                                                     : PyFloat_AsDouble(length.ptr());
  if (PyErr_Occurred() != nullptr || std::isnan(seconds)) {
    PyErr_Clear();
    throw py::type_error(
        fmt::format("a duration is a number of seconds, a timedelta or tuplegrid.forever, not {}",
                    std::string(py::repr(length))));
  }
  const std::chrono::duration<double> exact(std::max(seconds, 0.0));
  return exact >= forever ? forever : std::chrono::round<Duration>(exact);
}

/// Messages may quote any bytes, such as those of a path.
inline py::object to_python(std::string_view text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

inline py::object to_python(std::uint64_t number) { return py::int_(number); }

inline py::object to_python(Duration length) {
  return py::float_(length == forever ? INFINITY : std::chrono::duration<double>(length).count());
}

inline py::object to_python(Date date) {
  const std::chrono::year_month_day day(date);
  return checked(PyDate_FromDate(int{day.year()}, unsigned{day.month()}, unsigned{day.day()}));
}

inline py::object to_python(Timestamp time) {
  const Date date = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day day(date);
  const std::chrono::hh_mm_ss clock(time - date);
  return checked(PyDateTimeAPI->DateTime_FromDateAndTime(
      int{day.year()}, unsigned{day.month()}, unsigned{day.day()}, clock.hours().count(),
      clock.minutes().count(), clock.seconds().count(), clock.subseconds().count(),
      PyDateTime_TimeZone_UTC, PyDateTimeAPI->DateTimeType));
}

inline py::object object_of(ValueView value) {
  switch (value.type()) {
    case Type::null:
      break;
    case Type::boolean:
      return py::bool_(value.number() != 0);
    case Type::integer:
      return py::int_(value.number());
    case Type::real:
      return py::float_(value.real());
    case Type::text:
      return to_python(value.bytes());
    case Type::blob:
      return py::bytes(value.bytes().data(), value.bytes().size());
    case Type::date:
      return to_python(value.as<Date>());
    case Type::timestamp:
      return to_python(value.as<Timestamp>());
    case Type::json:
      return records.decode_json(to_python(value.bytes()));
  }
  return py::none();
}

inline py::object to_python(const Key& key) {
  py::tuple parts(key.size());
  for (std::size_t index = 0; index < key.size(); ++index) parts[index] = object_of(key[index]);
  return parts;
}

inline py::object to_python(const Tuple& tuple) {
  py::dict fields;
  for (std::size_t index = 0, size = tuple.size(); index < size; ++index) {
    const FieldView field = tuple.field(index);
    fields[to_python(field.name)] = object_of(field.value);
  }
  return fields;
}

}  // namespace tuplegrid::python
