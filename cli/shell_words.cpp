#include "cli/shell_words.h"

#include <algorithm>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/unicode.h"

namespace tuplegrid::cli {
namespace {

constexpr std::string_view blanks = " \t\r\n";

struct Word {
  /// With its quotes, in the line.
  std::string_view written;
  std::string text{};
  bool is_closed = true;

  bool is_option() const { return written.starts_with("--"); }
};

std::vector<Word> read_words(std::string_view line) {
  std::vector<Word> words;
  for (std::size_t at = 0; (at = line.find_first_not_of(blanks, at)) != std::string_view::npos;) {
    const std::size_t start = at;
    std::string text;
    char quote = 0;
    for (; at < line.size() && (quote != 0 || !blanks.contains(line[at])); ++at) {
      if (line[at] == '\\' && quote != '\'' && at + 1 < line.size()) {
        text += line[++at];
      } else if (quote == 0 ? line[at] == '\'' || line[at] == '"' : line[at] == quote) {
        quote = quote == 0 ? line[at] : '\0';
      } else {
        text += line[at];
      }
    }
    words.push_back({line.substr(start, at - start), std::move(text), quote == 0});
  }
  return words;
}

const Command* command_of(const std::vector<Word>& words) {
  if (words.empty()) return nullptr;
  const auto found = std::ranges::find(all_commands(), words[0].text, &Command::name);
  return found == all_commands().end() ? nullptr : &*found;
}

bool has_parameter(const Command* command, std::size_t at,
                   std::initializer_list<std::string_view> names) {
  return command != nullptr && at < command->parameters.size() &&
         std::ranges::find(names, command->parameters[at].name()) != names.end();
}

std::string as_word(const std::string& text) {
  std::string word;
  for (const char byte : text) {
    if (std::string_view(" '\"\\").find(byte) != std::string_view::npos) word += '\\';
    word += byte;
  }
  return word;
}

std::vector<std::string> candidates(const Grid& grid, std::string_view before, bool is_option) {
  const std::vector<Word> words = read_words(before);
  const Command* const command = command_of(words);
  std::vector<std::string> names;
  if (words.empty() || words[0].text == "help") {
    names = {"exit", "help"};
    for (const Command& one : all_commands()) names.emplace_back(one.name);
  } else if (command != nullptr && is_option) {
    for (const Parameter& one : command->parameters) names.emplace_back(one.name());
  } else if (!has_parameter(command, 0, {"SPACE"})) {
    return {};
  } else if (words.size() == 1) {
    for (const SpaceInfo& space : grid.spaces()) names.push_back(as_word(space.definition.name));
  } else if (const auto space = grid.find(words[1].text)) {
    const bool is_in_quotes = before.ends_with('"');
    for (const Field& field : space->definition().fields) {
      names.push_back(is_in_quotes ? field.name : quote_name(field.name));
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> split_line(std::string_view line) {
  std::vector<Word> words = read_words(line);
  if (!words.empty() && !words.back().is_closed) {
    fail("a quote is not closed in {}", excerpt(words.back().written));
  }
  if (words.size() > 2 && !words[1].is_option() && !words[2].is_option() &&
      has_parameter(command_of(words), 1, {"FILTER", "FIELDS", "JSON"})) {
    const auto first = words.begin() + 2;
    const auto end = std::find_if(first, words.end(), std::mem_fn(&Word::is_option));
    const std::string_view phrase(first->written.begin(), (end - 1)->written.end());
    const bool is_quoted_whole = end - first == 1 && (phrase[0] == '"' || phrase[0] == '\'') &&
                                 phrase.back() == phrase.front();
    if (!is_quoted_whole) first->text = phrase;
    words.erase(first + 1, end);
  }
  std::vector<std::string> texts;
  for (Word& word : words) texts.push_back(std::move(word.text));
  return texts;
}

std::vector<std::string> completions(const Grid& grid, std::string_view before,
                                     std::string_view start) {
  std::vector<std::string> names = candidates(grid, before, start.starts_with('-'));
  std::erase_if(names, [&](std::string_view name) {
    const std::string_view bare = name.substr(name.starts_with('"') ? 1 : 0);
    return !same_word(bare.substr(0, start.size()), start) || printable(name) != name;
  });
  return names;
}

}  // namespace tuplegrid::cli
