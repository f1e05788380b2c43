// fuzzer --target=NAME [libFuzzer's arguments]
//
// It first writes the target's seeds into ./corpus, and its dictionary into ./words.

#include "tests/fuzz/target.h"

#include <fmt/format.h>
#include <fmt/os.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>

namespace tuplegrid::fuzz {
namespace {

struct Parts {
  void (*run)(std::string_view);
  Inputs (*seeds)();
  std::string_view words;
};

std::map<std::string, Parts>& targets_by_flag() {
  static std::map<std::string, Parts> targets;
  return targets;
}

const Parts* chosen = nullptr;

void choose(const char* flag) {
  const auto found = targets_by_flag().find(flag);
  if (found == targets_by_flag().end()) {
    for (const auto& [known, parts] : targets_by_flag()) fmt::print(stderr, "try {}\n", known);
    std::exit(2);
  }
  chosen = &found->second;
}

void write_seeds_and_words() {
  std::filesystem::create_directory("corpus");
  int number = 0;
  for (const std::string& seed : chosen->seeds())
    fmt::output_file(fmt::format("corpus/seed-{}", ++number)).print("{}", seed);
  auto dictionary = fmt::output_file("words");
  // libFuzzer refuses an empty dictionary.
  std::istringstream words(fmt::format("é {}", chosen->words));
  for (std::string word; words >> word;) {
    const std::vector<std::uint8_t> bytes(word.begin(), word.end());
    dictionary.print("\"\\x{:02x}\"\n", fmt::join(bytes, "\\x"));
  }
}

}  // namespace

Target::Target(std::string_view name, void (*run)(std::string_view), Inputs (*seeds)(),
               std::string_view words) {
  targets_by_flag()[fmt::format("--target={}", name)] = {run, seeds, words};
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  choose(*count > 1 ? (*arguments)[1] : "");
  write_seeds_and_words();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen->run({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace tuplegrid::fuzz
