#pragma once

// Each member of an options struct is a keyword argument, and its default stays the struct's.

#include <fmt/ranges.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <algorithm>

#include "python/callbacks.h"
#include "tuplegrid/server.h"

namespace tuplegrid::python {

void each_option(PutOptions& options, auto& visit) {
  visit("ttl", options.ttl);
  visit("delay", options.delay);
  visit("at", options.at);
  visit("ephemeral", options.ephemeral);
}

void each_option(Update& update, auto& visit) {
  visit("set", update.set);
  visit("add", update.add);
  visit("create", update.create);
}

void each_option(LockOptions& options, auto& visit) {
  visit("timeout", options.timeout);
  visit("wait_for_entry", options.wait_for_entry);
  visit("lease", options.lease);
}

void each_option(QueryOptions& options, auto& visit) {
  visit("order_by", options.order_by);
  visit("limit", options.limit);
}

void each_option(BrowserOptions& options, auto& visit) {
  visit("scope", options.scope);
  visit("order_by", options.order_by);
  visit("timeout", options.timeout);
  visit("lease", options.lease);
  visit("distribution", options.distribution);
}

void each_option(ListenOptions& options, auto& visit) {
  visit("scope", options.scope);
  visit("conflate", options.conflate);
  visit("buffer_bytes", options.buffer_bytes);
  visit("timeout", options.timeout);
  visit("executor", options.executor);
  visit("on_error", options.on_error);
  visit("distribution", options.distribution);
}

void each_option(SpaceOptions& options, auto& visit) {
  visit("indexes", options.indexes);
  visit("is_volatile", options.is_volatile);
  visit("distribute_by", options.distribute_by);
  visit("labels", options.labels);
  visit("ttl", options.ttl);
  visit("capacity", options.capacity);
  visit("evict", options.evict);
  visit("max_deliveries", options.max_deliveries);
  visit("dead_letter", options.dead_letter);
  visit("back_off", options.back_off);
  visit("max_back_off", options.max_back_off);
  visit("serial_by", options.serial_by);
  visit("group", options.group);
}

void each_option(Alteration& alteration, auto& visit) {
  visit("add_fields", alteration.add_fields);
  visit("add_indexes", alteration.add_indexes);
  visit("drop_indexes", alteration.drop_indexes);
}

void each_option(TransactionOptions& options, auto& visit) {
  visit("pessimistic", options.pessimistic);
}

void each_option(GridOptions& options, auto& visit) {
  visit("lock_wait", options.lock_wait);
  visit("session_timeout", options.session_timeout);
  visit("poll", options.poll);
  visit("log", options.log);
  visit("on_session_lost", options.on_session_lost);
  visit("credentials", options.credentials);
}

void each_option(MemberOptions& options, auto& visit) {
  visit("threads", options.threads);
  visit("listener_budget_bytes", options.listener_budget_bytes);
  visit("max_memory_bytes", options.max_memory_bytes);
  visit("max_tuple_bytes", options.max_tuple_bytes);
  visit("max_subscriptions", options.max_subscriptions);
  visit("on_recovery", options.on_recovery);
}

void each_option(ServerOptions& options, auto& visit) {
  visit("listen", options.listen);
  visit("data", options.data);
  each_option(options.member, visit);
  visit("poll", options.poll);
  visit("log", options.log);
  visit("on_shutdown", options.on_shutdown);
  visit("on_failure", options.on_failure);
  visit("security", options.security);
  visit("max_connections", options.max_connections);
}

void each_option(RestoreOptions& options, auto& visit) { visit("replace", options.replace); }

/// An enumeration's names, in its order.
inline std::vector<std::string_view> names_of(TimeScope) {
  return {"all", "new_entries", "snapshot"};
}
inline std::vector<std::string_view> names_of(Distribution) { return {"all", "seeded"}; }
inline std::vector<std::string_view> names_of(Eviction) { return {"none", "lru"}; }
inline std::vector<std::string_view> names_of(IndexKind) { return {"ordered", "hash"}; }
inline std::vector<std::string_view> names_of(Right) { return {"read", "write", "admin"}; }
inline std::vector<std::string_view> names_of(Type) {
  std::vector<std::string_view> names;
  for (int type = 0; type <= static_cast<int>(Type::json); ++type)
    names.push_back(to_string(static_cast<Type>(type)));
  return names;
}

/// An argument. Through this type, templates find the overloads of `read` that later headers add.
struct Given : py::handle {
  explicit Given(py::handle object) : py::handle(object) {}
};

template <class T>
void read(Given given, T& option) {
  if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(option);
    const auto name = std::ranges::find(names, given.cast<std::string>());
    if (name == names.end()) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("{} is none of: {}", std::string(py::repr(given)), fmt::join(names, ", ")));
    }
    option = static_cast<T>(name - names.begin());
  } else {
    option = given.cast<T>();
  }
}

inline void read(Given given, Duration& option) { option = duration_of(given); }
inline void read(Given given, Timestamp& option) { option = timestamp_of(given); }
inline void read(Given given, Tuple& option) { option = tuple_of(given); }

inline void read(Given given, Value& value) {
  auto object = py::reinterpret_borrow<py::object>(given);
  value = view_of(object, ErrorCode::invalid_tuple, "the value");
}

inline void read(Given given, std::vector<Value>& values) {
  values = values_of(py::cast(given.cast<std::vector<py::object>>()), ErrorCode::invalid_tuple,
                     "a value");
}

inline void read(Given given, Executor& option) {
  if (!given.is_none()) option = callback_of(given);
}

template <class... Arguments>
void read(Given given, std::function<void(Arguments...)>& option) {
  if (!given.is_none()) option = notification_of(given);
}

/// Each is an Index, or a field's name for an ordered index on that field.
inline void read(Given given, std::vector<Index>& indexes) {
  for (const py::object& item : given.cast<std::vector<py::object>>()) {
    Index& index = indexes.emplace_back();
    if (py::isinstance(item, records.module.attr("Index"))) {
      read(Given(item.attr("fields")), index.fields);
      read(Given(item.attr("kind")), index.kind);
    } else {
      read(Given(item), index.fields.emplace_back());
    }
  }
}

/// These two may be given by their paths.
inline void read(Given given, Credentials& credentials) {
  credentials = py::isinstance<Credentials>(given)
                    ? given.cast<Credentials>()
                    : Credentials::read(given.cast<std::filesystem::path>());
}

inline void read(Given given, std::optional<SecurityFolder>& folder) {
  if (given.is_none()) return;
  folder = py::isinstance<SecurityFolder>(given)
               ? given.cast<SecurityFolder>()
               : SecurityFolder(given.cast<std::filesystem::path>());
}

template <class T>
void read(Given given, std::optional<T>& option) {
  if (!given.is_none()) read(given, option.emplace());
}

/// Shares the keywords out among the structs, and refuses one that none has.
template <class... Options>
void read_options(const py::dict& keywords, Options&... options) {
  for (const auto& keyword : keywords) {
    const std::string_view name = utf8_of(keyword.first);
    bool is_known = false;
    const auto match = [&](std::string_view own_name, auto& option) {
      if (own_name != name) return;
      is_known = true;
      read(Given(keyword.second), option);
    };
    try {
      (each_option(options, match), ...);
    } catch (const py::cast_error&) {
      const bool is_secret = name == "credentials" || name == "password";
      const py::handle shown = is_secret ? py::type::handle_of(keyword.second) : keyword.second;
      throw py::type_error(fmt::format("{} can't be {}", name, std::string(py::repr(shown))));
    }
    if (is_known) continue;
    std::vector<std::string_view> names;
    const auto list = [&](std::string_view own_name, auto&) { names.push_back(own_name); };
    (each_option(options, list), ...);
    throw py::type_error(
        fmt::format("there is no option {}; there are: {}", name, fmt::join(names, ", ")));
  }
}

template <class Options>
Options options_of(const py::dict& keywords) {
  Options options;
  read_options(keywords, options);
  return options;
}

/// The keywords that would give these options.
inline py::dict keywords_of(SpaceOptions options) {
  py::dict keywords;
  const auto write = [&]<class T>(const char* name, const T& option) {
    if constexpr (std::is_enum_v<T>) {
      keywords[name] = names_of(option)[static_cast<std::size_t>(option)];
    } else if constexpr (std::convertible_to<T, std::optional<Duration>>) {
      keywords[name] = to_python(option);
    } else if constexpr (std::same_as<T, std::vector<Index>>) {
      py::list indexes;
      for (const auto& [fields, kind] : option) {
        indexes.append(record("Index", fields, names_of(kind)[static_cast<std::size_t>(kind)]));
      }
      keywords[name] = indexes;
    } else {
      keywords[name] = option;
    }
  };
  each_option(options, write);
  return keywords;
}

inline py::object to_python(const Definition& definition) {
  py::list fields;
  for (const Field& field : definition.fields) {
    fields.append(record("Field", field.name, to_string(field.type), field.required));
  }
  return record("Definition", definition.name, fields, definition.key, to_declaration(definition),
                keywords_of(definition.options));
}

inline py::object give(const SessionPointer&, const SpaceInfo& info) {
  return record("SpaceInfo", to_python(info.definition), info.entries, info.ready, info.delayed,
                info.locked, info.undeliverable, info.bytes, info.changes);
}

}  // namespace tuplegrid::python
