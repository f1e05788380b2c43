#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "bench/harness/disk.h"

namespace tuplegrid::bench {

/// Of the cores that the benchmark was started on, the first is the client's and the last the
/// server's.
enum class Cores { client, server, both };

/// Pins the calling thread, and the threads that it starts from now on.
void run_on(Cores cores);

/// Gives the result of a system call, or throws its error.
long checked(long result, const char* call);

/// Each program of this name on PATH.
std::vector<std::filesystem::path> find_programs(std::string_view name);

/// A program in an empty folder of its own. Both go with this object.
class Process {
 public:
  explicit Process(std::vector<std::string> arguments, Cores cores = Cores::server);
  Process(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  std::size_t resident_bytes() const;

  /// Adds to its standard input, which is sent at the latest by `flush` or `read_after`.
  void write(std::string_view text);
  void flush() { std::fflush(input_); }

  /// Reads its output and messages up to a line that holds `marker`, and gives the rest of that
  /// line.
  std::string read_after(std::string_view marker);

 private:
  std::string program_;
  TemporaryFolder folder_;
  pid_t id_ = 0;
  std::FILE* input_ = nullptr;
  std::FILE* output_ = nullptr;
};

}  // namespace tuplegrid::bench
