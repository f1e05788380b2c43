#pragma once

// Makes the plain objects of tuplegrid/records.py.

#include <functional>
#include <map>
#include <optional>

#include "python/handle.h"
#include "python/values.h"
#include "tuplegrid/listener.h"

namespace tuplegrid::python {

template <class T>
py::object to_python(const std::optional<T>& item);

template <class... Members>
py::object record(const char* type, const Members&... members) {
  return records.module.attr(type)(members...);
}

inline py::object to_python(const Error& error) {
  return record("Error", to_string(error.code()), to_python(error.what()));
}

inline py::object to_python(const Entry& entry, std::uint32_t deliveries) {
  return records.entry(to_python(entry.tuple()), to_python(entry.key()), entry.version(),
                       deliveries);
}

inline py::object to_python(const Entry& entry) { return to_python(entry, entry.deliveries()); }

inline py::object to_python(const Event& event) {
  return records.event(to_string(event.kind), to_python(event.tuple()), to_python(event.key()),
                       event.version(), to_python(event.old));
}

/// What an executor is given to run.
inline py::object to_python(const std::function<void()>& work) {
  return py::cpp_function([work, generation = process_generation] {
    if (generation == process_generation) without_gil(work);
  });
}

template <class T>
py::object to_python(const std::optional<T>& item) {
  return item ? to_python(*item) : py::none();
}

/// Anything that a call of this session gives, as Python gets it. Through the session's type,
/// templates find the overloads that later headers add.
template <class T>
py::object give(const SessionPointer&, const T& item) {
  if constexpr (std::is_arithmetic_v<T>) {
    return py::cast(item);
  } else if constexpr (std::is_enum_v<T>) {
    return to_python(to_string(item));
  } else {
    return to_python(item);
  }
}

inline py::object give(const SessionPointer&, const Value& value) { return object_of(value); }
inline py::object give(const SessionPointer&, const Key& values) { return to_python(values); }

template <class T>
py::object give(const SessionPointer& session, std::optional<T> item) {
  return item ? give(session, std::move(*item)) : py::none();
}

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): the items move if they are handles.
py::object give(const SessionPointer& session, std::vector<T> items) {
  py::list list;
  for (T& item : items) list.append(give(session, std::move(item)));
  return list;
}

template <class T>
py::object give(const SessionPointer& session, const std::map<std::string, T>& items) {
  py::dict dict;
  for (const auto& [name, item] : items) dict[to_python(name)] = give(session, item);
  return dict;
}

inline void translate_errors() {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 sets the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      try {
        const py::object raised = to_python(error);
        PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
      } catch (py::error_already_set& interruption) {
        interruption.restore();
      }
    }
  });
}

}  // namespace tuplegrid::python
