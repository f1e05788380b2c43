#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/error.h"

namespace tuplegrid::fuzz {

using Inputs = std::vector<std::string>;

/// One parser under libFuzzer. Defining a Target adds it to the program.
struct Target {
  /// `run` asserts what must hold, and lets no exception out. `words` has spaces between.
  Target(std::string_view name, void (*run)(std::string_view input), Inputs (*seeds)(),
         std::string_view words = {});
};

/// False if the action throws a Refusal. Any other exception is a finding.
template <class Refusal = Error, class Action>
bool is_accepted(Action action) {
  try {
    action();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace tuplegrid::fuzz
