#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "bench/harness/person.h"
#include "bench/harness/process.h"

namespace tuplegrid::bench {

/// The whole population in Tarantool's memory, with no log. It is driven through pipes, and opens
/// no port.
class TarantoolPeople {
 public:
  explicit TarantoolPeople(const std::filesystem::path& program);

  const std::string& name() const { return name_; }
  pid_t id() const { return process_.id(); }

  /// Takes effect at the latest in `settle`.
  void put(const Person& row);
  void settle() { evaluate("return 0"); }

  /// In SQL, which scans several times faster than a loop in Lua.
  std::uint64_t count(const std::string& condition);

 private:
  std::string evaluate(const std::string& line);

  Process process_;
  std::string name_;
};

}  // namespace tuplegrid::bench
