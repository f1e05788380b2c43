#include "cli/config_file.h"

#include <absl/strings/ascii.h>
#include <toml++/toml.h>

#include <fstream>

#include "cli/message.h"

namespace tuplegrid::cli {
namespace {

std::string key_of(const Parameter& parameter) {
  const std::string_view name = parameter.name().substr(parameter.is_option() ? 2 : 0);
  return absl::AsciiStrToLower({name.data(), name.size()});
}

std::string to_word(const toml::node& node) {
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* text = node.as_string()) return text->get();
  fail("this takes text in quotes, or a whole number");
}

std::vector<std::string> to_words(const toml::node& node, const Parameter& parameter) {
  if (parameter.is_flag()) {
    if (!node.is_boolean()) fail("this takes true or false");
    return std::vector<std::string>(node.as_boolean()->get() ? 1 : 0);
  }
  if (!parameter.repeats() || !node.is_array()) return {to_word(node)};
  std::vector<std::string> words;
  for (const toml::node& item : *node.as_array()) words.push_back(to_word(item));
  return words;
}

class ConfigReader {
 public:
  void read(const toml::table& file, const ConfigSection& settings, const ConfigSection& spaces) {
    Arguments::Values values = no_values(settings);
    for (const auto& [key, node] : file) {
      if (key == "spaces") continue;
      add(values, settings, key, node);
      // Read after each key, so that a failure belongs to this one.
      settings.read(Arguments(values));
    }
    if (!file.contains("spaces")) return;
    for (const auto& [name, space] : as_table(*file.get("spaces"))) {
      values = no_values(spaces);
      values["SPACE"] = {std::string(name)};
      for (const auto& [key, node] : as_table(space)) add(values, spaces, key, node);
      line_ = name.source().begin.line;
      spaces.read(Arguments(values));
    }
  }

  std::uint32_t line() const { return line_; }

 private:
  static Arguments::Values no_values(const ConfigSection& section) {
    Arguments::Values values;
    for (const Parameter& parameter : section.parameters) values[std::string(parameter.name())];
    return values;
  }

  const toml::table& as_table(const toml::node& node) {
    line_ = node.source().begin.line;
    if (!node.is_table()) fail("a space is a table that starts with [spaces.NAME]");
    return *node.as_table();
  }

  void add(Arguments::Values& values, const ConfigSection& section, const toml::key& key,
           const toml::node& node) {
    line_ = key.source().begin.line;
    std::vector<std::string> known;
    for (const Parameter& parameter : section.parameters) {
      if (known.emplace_back(key_of(parameter)) != key.str()) continue;
      values[std::string(parameter.name())] = to_words(node, parameter);
      return;
    }
    fail("{} is not a key; those here are {}", excerpt(key.str()), fmt::join(known, ", "));
  }

  std::uint32_t line_ = 0;
};

}  // namespace

void read_config_file(const std::string& path, const ConfigSection& settings,
                      const ConfigSection& spaces) {
  std::ifstream stream(path);
  // A folder opens, and fails only when it is read.
  if (!stream || (stream.peek(), stream.bad())) fail_with_errno("read " + path);
  stream.clear();
  ConfigReader reader;
  try {
    reader.read(toml::parse(stream), settings, spaces);
  } catch (const toml::parse_error& error) {
    fail("{}: line {}: {}", path, error.source().begin.line, error.description());
  } catch (const std::runtime_error& error) {
    fail("{}: line {}: {}", path, reader.line(), error.what());
  }
}

}  // namespace tuplegrid::cli
