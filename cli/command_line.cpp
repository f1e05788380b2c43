// The one file that knows CLI11, which is slow to compile.

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/terminal.h"

namespace tuplegrid::cli {
namespace {

constexpr std::string_view overview = R"(
Start here:
  tuplegrid demo                       a live filter and a worker pool, in one terminal
  tuplegrid serve &
  tuplegrid import orders orders.csv --key id
  tuplegrid watch orders "price > 100"

`tuplegrid COMMAND --help` has each command's options and examples.
Exit status: 0, or 1 when get or take found nothing, or 2 for an error.)";

// CLI11 would take the filter "-x < 3" for an option, and the key "[a,b]" for a list. Behind this
// character, a word is just a value.
constexpr char shield = '\x1f';

void shield_values(std::span<std::string> words) {
  bool options_ended = false;
  for (std::string& word : words) {
    if (options_ended || !(word.starts_with("--") || word == "-h")) word.insert(0, 1, shield);
    options_ended |= word == "--";
  }
}

/// Removes the first "--" and the words after it, and gives those.
std::vector<std::string> cut_at_dashes(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end()) return {};
  std::vector<std::string> after(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return after;
}

CLI::Option* declare(CLI::App& app, const Parameter& parameter) {
  const std::string name(parameter.name());
  const std::string help(parameter.help);
  if (parameter.is_flag()) return app.add_flag(name)->description(help)->disable_flag_override();
  CLI::Option* option = app.add_option(name)->description(help)->required(parameter.is_required());
  if (parameter.is_option()) {
    const std::string_view value = parameter.form.substr(name.size() + 1);
    option->type_name(std::string(value.substr(0, value.find("..."))));
    if (parameter.repeats()) option->take_all();
  } else if (parameter.repeats()) {
    option->expected(1, -1)->allow_extra_args();
  }
  return option;
}

void set_up_help(CLI::App& app) {
  app.set_help_flag("-h,--help", "Print this help");
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("Positionals", "Arguments");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("REQUIRED", "");
}

Status run(const Command& command, std::vector<std::string> words) {
  CLI::App app(std::string(command.summary), fmt::format("tuplegrid {}", command.name));
  set_up_help(app);
  app.footer(std::string(command.details));
  std::vector<const CLI::Option*> options;
  for (const Parameter& parameter : command.parameters) options.push_back(declare(app, parameter));

  // CLI11 would give the first of these to an optional parameter that comes before them.
  const auto rest = std::ranges::find_if(command.parameters, &Parameter::is_rest);
  const bool takes_rest = rest != command.parameters.end();
  const std::vector<std::string> last_words =
      takes_rest ? cut_at_dashes(words) : std::vector<std::string>();

  shield_values(words);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    write_output(app.help());
    return Status::ok;
  } catch (const CLI::ParseError& error) {
    std::string cause = error.what();
    std::erase(cause, shield);
    fail("{}\nSee: tuplegrid {} --help", cause, command.name);
  }

  Arguments::Values values;
  for (const CLI::Option* option : options) {
    for (std::string& value : values[option->get_name()] = option->results()) {
      if (value.starts_with(shield)) value.erase(0, 1);
    }
  }
  if (takes_rest) {
    if (last_words.empty() ||
        !std::exchange(values[std::string(rest->name())], last_words).empty()) {
      fail("{} is required, after --\nSee: tuplegrid {} --help", rest->name(), command.name);
    }
  }
  return command.run(Arguments(std::move(values)));
}

std::string program_help(std::span<const Command> commands) {
  std::string help =
      "Tuplegrid: typed spaces of tuples, with live SQL filters.\n"
      "Usage: tuplegrid COMMAND [ARGUMENTS] | --help | --version\n\nCommands:\n";
  for (const Command& command : commands) {
    help += fmt::format("  {:<9} {}\n", command.name, command.summary);
  }
  return fmt::format("{}{}\n", help, overview);
}

}  // namespace

Status run_command_line(std::span<const Command> commands, std::vector<std::string> words) {
  if (words.empty()) fail("a command is needed\n\n{}", program_help(commands));
  if (words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "--version") {
    write_output(words[0] == "--version" ? "tuplegrid " TUPLEGRID_VERSION "\n"
                                         : program_help(commands));
    return Status::ok;
  }
  // Options may come first, as in an alias: tuplegrid --server HOST:PORT query …
  const auto name = words[0].starts_with("--")
                        ? std::ranges::find_first_of(words, commands, {}, {}, &Command::name)
                        : words.begin();
  for (const Command& command : commands) {
    if (name == words.end() || command.name != *name) continue;
    words.erase(name);
    return run(command, std::move(words));
  }
  fail("{} is not a command\nSee: tuplegrid --help", excerpt(words[0]));
}

}  // namespace tuplegrid::cli
