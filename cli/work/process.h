#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/work/guard.h"

namespace tuplegrid::cli {

/// A command line, with the file that its first word names.
struct Program {
  /// Looks in $PATH as a shell does, and fails if there is nothing to run.
  static Program find(std::vector<std::string> words);

  std::string file;
  std::vector<std::string> words;
};

/// A running program, with a process group of its own for whatever it starts. The group ends with
/// this object, and with this process. It has no terminal, so Ctrl-C doesn't reach it.
class Process {
 public:
  /// What becomes its standard input, output and error.
  using Streams = std::array<int, 3>;

  /// It gets our environment, with `variables` ("NAME=VALUE") on top.
  Process(const Program& program, const std::vector<std::string>& variables, Streams streams,
          Guard::Place& place);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Becomes readable when the program has ended.
  Descriptor watch() const;

  /// Kills what is left of the group, and gives the program's status as `waitpid` does. Fails if
  /// the program never started.
  int end();

 private:
  int reap();

  const Program& program_;
  Guard::Place& place_;
  pid_t id_ = 0;
};

}  // namespace tuplegrid::cli
