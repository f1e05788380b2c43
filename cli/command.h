#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/grid.h"

// A command is a description of its parameters and a function. To add one, write a file that
// returns its Command, and list it in commands.h and main.cpp.

namespace tuplegrid::cli {

enum class Status { ok = 0, nothing_found = 1, error = 2 };

struct Parameter {
  /// As in a synopsis: "SPACE", "[FILTER]", "--all" or "--limit N". It may repeat if "..." follows.
  /// "-- COMMAND..." is all the words after a "--", whatever they look like.
  std::string_view form;
  std::string_view help;

  bool is_rest() const { return form.starts_with("-- "); }
  bool is_option() const { return form.starts_with("--") && !is_rest(); }
  bool is_flag() const { return is_option() && !form.contains(' '); }
  bool is_required() const { return !form.starts_with("--") && !form.starts_with('['); }
  bool repeats() const { return form.ends_with("..."); }
  std::string_view name() const {
    const std::string_view rest = form.substr(is_option() ? 0 : form.find_first_not_of("[- "));
    return rest.substr(0, rest.find_first_of(" ]."));
  }
};

/// What a command was given, by the names of its parameters: "SPACE", "--limit".
/// A value that can't be read as what is asked for throws.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
  explicit Arguments(Values values) : values_(std::move(values)) {}

  const std::vector<std::string>& all(std::string_view name) const;
  bool has(std::string_view name) const { return !all(name).empty(); }
  std::string text(std::string_view name, std::string_view otherwise = {}) const;
  std::optional<std::uint64_t> count(std::string_view name) const;
  std::optional<std::uint64_t> count(std::string_view name, std::uint64_t least,
                                     std::uint64_t most) const;
  std::optional<std::uint64_t> bytes(std::string_view name) const;
  std::optional<Duration> duration(std::string_view name) const;

  /// What the given word stands for.
  template <class T>
  std::optional<T> choice(std::string_view name,
                          std::initializer_list<std::pair<std::string_view, T>> meanings) const {
    if (!has(name)) return std::nullopt;
    std::vector<std::string_view> words;
    for (const auto& [word, meaning] : meanings) {
      if (word == text(name)) return meaning;
      words.push_back(word);
    }
    refuse_choice(name, words);
  }

  void refuse_together(std::string_view one, std::string_view other) const;

 private:
  [[noreturn]] void refuse_choice(std::string_view name,
                                  const std::vector<std::string_view>& words) const;

  Values values_;
};

/// The word that `Arguments::duration` reads as this.
std::string to_word(Duration duration);

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters;
  /// Ends the command's help: what else there is to know, and examples.
  std::string_view details;
  Status (*run)(const Arguments&);
};

/// Runs the command that the words name, or prints the help or the version that they ask for.
Status run_command_line(std::span<const Command> commands, std::vector<std::string> words);

inline constexpr Parameter space_parameter{"SPACE", "The space's name"};
inline constexpr Parameter filter_parameter{"[FILTER]", "What follows WHERE in SQL (default: all)"};
inline constexpr Parameter order_parameter{"--order-by ORDER", "Such as \"priority DESC, due\""};
inline constexpr Parameter server_parameter{
    "--server HOST:PORT", "The grid (default: $TUPLEGRID_SERVER, or 127.0.0.1:7433)"};

inline constexpr std::string_view default_data_folder = "tuplegrid-data";
inline constexpr Parameter data_parameter{"--data DIR",
                                          "The data folder (default: ./tuplegrid-data)"};

inline constexpr Parameter security_parameter{
    "--security DIR", "The certificate and the users, from `tuplegrid secure`"};
inline constexpr Parameter max_tuple_parameter{
    "--max-tuple SIZE", "Up to 512MiB, and the same on all members (default: 64MiB)"};

/// Adds `--credentials` to those that have `server_parameter`.
std::vector<Command> with_credentials(std::vector<Command> commands);

/// Read from the file that `--credentials` or the environment names.
std::optional<Credentials> chosen_credentials(const Arguments& arguments);

/// Connects to the grid that `server_parameter` names, with the chosen credentials.
Grid connect(const Arguments& arguments, GridOptions options = {});

}  // namespace tuplegrid::cli
