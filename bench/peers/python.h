#pragma once

#include <fmt/core.h>

#include <string>

#include "bench/harness/person.h"
#include "bench/harness/process.h"

namespace tuplegrid::bench {

/// python_client.py, with our library or with redis-py, on the client's core.
class PythonClient {
 public:
  PythonClient(const std::string& library, const std::string& address,
               std::int64_t rows = population)
      : process_({PYTHON, "-B", std::string(PEERS_FOLDER) + "/python_client.py", library, address,
                  std::to_string(rows), std::string(BUILD_FOLDER) + "/python"},
                 Cores::client),
        name_(process_.read_after("ready as ")) {}

  const std::string& name() const { return name_; }

  /// Rows a second.
  Sample run(std::string_view work, Seconds length) {
    process_.write(fmt::format("{} {}\n", work, length.count()));
    return {std::stod(process_.read_after("rate "))};
  }

 private:
  Process process_;
  std::string name_;
};

}  // namespace tuplegrid::bench
