#pragma once

// What the patterns take and give.

#include "python/binding.h"
#include "tuplegrid/patterns/blob_space.h"
#include "tuplegrid/patterns/domain.h"
#include "tuplegrid/patterns/linda.h"
#include "tuplegrid/patterns/names.h"
#include "tuplegrid/patterns/near_cache.h"
#include "tuplegrid/patterns/semaphore.h"
#include "tuplegrid/patterns/shared_data.h"
#include "tuplegrid/patterns/streams.h"

namespace tuplegrid::python {

void each_option(patterns::PatternOptions& options, auto& visit) {
  visit("is_volatile", options.is_volatile);
}

void each_option(patterns::BlobOptions& options, auto& visit) {
  visit("is_volatile", options.is_volatile);
  visit("indexed", options.indexed);
  visit("labels", options.labels);
}

void each_option(patterns::BlobSearch& search, auto& visit) {
  visit("name", search.name);
  visit("labels", search.labels);
  visit("is_volatile", search.is_volatile);
}

void each_option(patterns::DomainRules& rules, auto& visit) {
  visit("max_age", rules.max_age);
  visit("max_list_length", rules.max_list_length);
}

void each_option(patterns::NearCacheOptions& options, auto& visit) {
  visit("max_entries", options.max_entries);
  visit("max_bytes", options.max_bytes);
}

inline void read(Given given, std::map<std::string, Type>& types) {
  for (const auto& [name, type] : given.cast<std::map<std::string, py::object>>()) {
    read(Given(type), types[name]);
  }
}

inline void read(Given given, patterns::Template& wanted) {
  for (const py::object& item : given.cast<std::vector<py::object>>()) {
    wanted.push_back(py::isinstance<patterns::Match>(item)
                         ? item.cast<patterns::Match>()
                         : patterns::Match(argument_of<Value>(item)));
  }
}

inline void read(Given given, patterns::Instance& instance) {
  instance = {given.attr("id").cast<std::int64_t>(), given.attr("address").cast<std::string>()};
}

inline void read(Given given, patterns::Revision& revise) {
  revise = [shared = share_function(given)](const Value& present) {
    Value revised;
    ask_python([&] { revised = argument_of<Value>((*shared)(object_of(present))); });
    return revised;
  };
}

/// The function changes a dict in place.
inline void read(Given given, std::function<void(Tuple&)>& change) {
  change = [shared = share_function(given)](Tuple& tuple) {
    ask_python([&] {
      const py::object fields = to_python(tuple);
      (*shared)(fields);
      tuple = tuple_of(fields);
    });
  };
}

/// A callback that C++ must have, and that a failure ends.
template <class Function>
struct Callback {
  Function function;
  operator Function() const { return function; }
};

template <class Function>
void read(Given given, Callback<Function>& callback) {
  callback.function = callback_of(given);
}

// clang-format off
template <> struct Owner<patterns::Linda::Notice> { using Type = Callback<patterns::Linda::Notice>; };
template <> struct Owner<patterns::NameWatch::Callback> { using Type = Callback<patterns::NameWatch::Callback>; };
template <> struct Owner<std::function<void(const patterns::DomainChange&)>> {
  using Type = Callback<std::function<void(const patterns::DomainChange&)>>;
};
template <> struct Owner<std::optional<std::string_view>> { using Type = std::optional<std::string>; };
// clang-format on

inline py::object give(const SessionPointer&, const patterns::BlobItem& blob) {
  return record("BlobItem", py::bytes(blob.bytes), to_python(blob.properties));
}

inline py::object give(const SessionPointer&, const patterns::BlobOptions& options) {
  return py::dict(py::arg("is_volatile") = options.is_volatile,
                  py::arg("indexed") = give(SessionPointer(), options.indexed),
                  py::arg("labels") = options.labels);
}

inline py::object give(const SessionPointer&, const patterns::DomainRules& rules) {
  return py::dict(py::arg("max_age") = to_python(rules.max_age),
                  py::arg("max_list_length") = rules.max_list_length);
}

inline py::object give(const SessionPointer&, const patterns::DomainChange& change) {
  return record("DomainChange", to_string(change.kind), change.key, object_of(change.value),
                to_python(change.list));
}

inline py::object give(const SessionPointer&, const patterns::Instance& instance) {
  return record("Instance", instance.id, instance.address);
}

inline py::object give(const SessionPointer&, const patterns::NearCacheCounts& counts) {
  return record("NearCacheCounts", counts.hits, counts.misses, counts.entries);
}

inline py::object give(const SessionPointer& session, patterns::BlobSpace blobs) {
  return give_closable(session, std::move(blobs));
}
inline py::object give(const SessionPointer& session, patterns::StreamReader reader) {
  return give_closable(session, std::move(reader));
}
inline py::object give(const SessionPointer& session, patterns::Claim claim) {
  return give_closable(session, std::move(claim));
}
inline py::object give(const SessionPointer& session, patterns::Permit permit) {
  return give_closable(session, std::move(permit));
}

}  // namespace tuplegrid::python
