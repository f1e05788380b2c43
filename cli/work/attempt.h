#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/work/process.h"
#include "tuplegrid/lock.h"

namespace tuplegrid::cli {

/// What came of running a program on one job.
struct Attempt {
  /// The reason, if it failed: how the program ended, and the end of its standard error.
  std::optional<std::string> failure{};
  /// Its standard output, if that was to be kept.
  std::string output{};
};

enum class Output { kept, passed_on };

/// Runs the program on the job until it ends, or until `is_wanted`, which is asked several times a
/// second, says no. It is killed then, and the result is empty. Throws if it can't be started.
std::optional<Attempt> attempt_job(const Program& program, const Lock& job, Output output,
                                   Guard::Place& place, const std::function<bool()>& is_wanted);

}  // namespace tuplegrid::cli
