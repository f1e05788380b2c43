// A prompt for the other commands. Each runs as a process of its own, so that Ctrl-C ends it just
// as it does outside, and leaves the prompt.

#include <editline/readline.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstring>
#include <iostream>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/shell_words.h"
#include "cli/terminal.h"

namespace tuplegrid::cli {
namespace {

constexpr int history_lines = 1000;

bool run_program(std::vector<std::string> words, bool shares_input) {
  words.insert(words.begin(), "tuplegrid");
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!shares_input) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  pid_t child = 0;
  errno = posix_spawn(&child, "/proc/self/exe", &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) fail_with_errno("run the command");
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return WIFEXITED(status) && WEXITSTATUS(status) != static_cast<int>(Status::error);
}

enum class Outcome { done, failed, exit };

Outcome run_line(std::string_view line, bool shares_input) {
  const std::size_t start = line.find_first_not_of(" \t\r");
  if (start == std::string_view::npos || line[start] == '#') return Outcome::done;
  try {
    std::vector<std::string> words = split_line(line);
    if (words.empty()) return Outcome::done;
    if (words[0] == "exit" || words[0] == "quit") return Outcome::exit;
    return run_program(std::move(words), shares_input) ? Outcome::done : Outcome::failed;
  } catch (const std::runtime_error& error) {
    say("tuplegrid: {}", error.what());
    return Outcome::failed;
  }
}

Status run_script() {
  std::string line;
  for (std::uint64_t number = 1; std::getline(std::cin, line); ++number) {
    const Outcome outcome = run_line(line, false);
    if (outcome == Outcome::failed) fail("stopped at line {}", number);
    if (outcome == Outcome::exit) break;
  }
  return Status::ok;
}

// libedit's callbacks carry no context.
const Grid* completing_grid = nullptr;
volatile std::sig_atomic_t was_interrupted = 0;

char* next_completion(const char* start, int index) {
  static std::vector<std::string> found;
  try {
    const std::string_view before(rl_line_buffer, rl_point - std::strlen(start));
    if (index == 0) found = completions(*completing_grid, before, start);
  } catch (const Error&) {
    // The server is away, which the next command will say.
    found.clear();
  }
  return std::cmp_less(index, found.size()) ? strdup(found[index].c_str()) : nullptr;
}

void set_up_completion(const Grid& grid) {
  completing_grid = &grid;
  rl_basic_word_break_characters = " \t\"(),=<>{";
  rl_attempted_completion_function = [](const char* start, int /*from*/, int /*to*/) {
    // Where the grid has nothing to offer, as for the FILE of `import`, libedit offers files.
    return rl_completion_matches(start, next_completion);
  };
}

/// Empty if there is nowhere to keep it. Lines hold data, so only their user may read it.
std::string history_file() {
  const char* const state = std::getenv("XDG_STATE_HOME");
  const char* const home = std::getenv("HOME");
  if (state == nullptr && home == nullptr) return {};
  const std::filesystem::path folder =
      (state != nullptr ? state : std::filesystem::path(home) / ".local/state") / "tuplegrid";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  return error ? std::filesystem::path() : folder / "history";
}

Status run_prompt(const Grid& grid) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  set_up_completion(grid);
  const std::string history = history_file();
  using_history();
  stifle_history(history_lines);
  if (!history.empty()) read_history(history.c_str());

  // Without SA_RESTART the signal ends the read, and so gives up the line.
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { was_interrupted = 1; };
  sigaction(SIGINT, &action, nullptr);

  say("Type a command, such as spaces, or help. Tab completes, and Ctrl-D ends.");
  for (;;) {
    was_interrupted = 0;
    const std::unique_ptr<char, decltype(&std::free)> line(readline("tuplegrid> "), std::free);
    if (!line) {
      write_output("\n");
      if (was_interrupted == 0) return Status::ok;
    } else if (*line != '\0') {
      add_history(line.get());
      if (!history.empty()) write_history(history.c_str());
      if (run_line(line.get(), true) == Outcome::exit) return Status::ok;
    }
  }
}

Status shell(const Arguments& arguments) {
  // Before the grid has threads, which might read the environment.
  for (const auto& [flag, variable] :
       {std::pair{"--server", "TUPLEGRID_SERVER"}, {"--credentials", "TUPLEGRID_CREDENTIALS"}}) {
    if (arguments.has(flag)) setenv(variable, arguments.text(flag).c_str(), 1);
  }
  const Grid grid = connect(arguments, {.log = [](std::string_view /*message*/) {}});
  return terminal_size(STDIN_FILENO) ? run_prompt(grid) : run_script();
}

}  // namespace

Command shell_command() {
  return {"shell",
          "Type commands at a prompt, with history and completion",
          {server_parameter},
          R"(Tab completes commands, options, spaces and fields. A filter, fields or JSON after the
space's name need no quotes around them. Ctrl-C ends a command, and Ctrl-D or exit the shell.
Without a terminal it runs the lines of standard input, and stops at the first error.

Example:
  tuplegrid shell
  tuplegrid> query orders symbol = 'ACME' AND price > 50 --limit 10)",
          shell};
}

}  // namespace tuplegrid::cli
