#include "cli/space_options.h"

#include <absl/strings/ascii.h>

#include "cli/message.h"

namespace tuplegrid::cli {
namespace {

std::string join_names(std::vector<std::string> names) {
  for (std::string& name : names) name = quote_name(name);
  return fmt::to_string(fmt::join(names, ","));
}

}  // namespace

std::vector<Parameter> with_space_options(std::vector<Parameter> before,
                                          const std::vector<Parameter>& after) {
  before.insert(before.end(),
                {index_parameter,
                 hash_index_parameter,
                 {"--volatile", "The entries need never reach a disk"},
                 {"--distribute-by F[,F]", "Keep entries with equal values here together"},
                 {"--label NAME=VALUE...", "A label to find the space by (repeats)"}});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

SpaceOptions read_space_options(const Arguments& arguments) {
  SpaceOptions options{.indexes = read_indexes(arguments, "--index", "--hash-index"),
                       .is_volatile = arguments.has("--volatile"),
                       .labels = read_labels(arguments)};
  if (arguments.has("--distribute-by")) {
    options.distribute_by = split_names(arguments.text("--distribute-by"));
  }
  return options;
}

std::vector<Index> read_indexes(const Arguments& arguments, std::string_view ordered_flag,
                                std::string_view hash_flag) {
  std::vector<Index> indexes;
  for (const std::string& list : arguments.all(ordered_flag)) {
    indexes.push_back({split_names(list), IndexKind::ordered});
  }
  for (const std::string& list : arguments.all(hash_flag)) {
    indexes.push_back({split_names(list), IndexKind::hash});
  }
  return indexes;
}

Labels read_labels(const Arguments& arguments) {
  Labels labels;
  for (const std::string& label : arguments.all("--label")) {
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos) fail("--label takes NAME=VALUE, not {}", excerpt(label));
    if (!labels.emplace(label.substr(0, equals), label.substr(equals + 1)).second) {
      fail("the label {} is given twice", excerpt(label.substr(0, equals)));
    }
  }
  return labels;
}

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names(1);
  bool quoted = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (quoted && list.substr(at).starts_with("\"\"")) {
      names.back() += list[at++];
    } else if (list[at] == '"') {
      quoted = !quoted;
    } else if (list[at] == ',' && !quoted) {
      names.emplace_back();
    } else {
      names.back() += list[at];
    }
  }
  for (std::string& name : names) {
    absl::StripAsciiWhitespace(&name);
    if (name.empty() || quoted) fail("{} is not a list of field names", excerpt(list));
  }
  return names;
}

std::string to_flags(const SpaceOptions& options) {
  std::vector<std::string> flags;
  for (const Index& index : options.indexes) {
    flags.push_back((index.kind == IndexKind::hash ? "--hash-index " : "--index ") +
                    join_names(index.fields));
  }
  if (options.is_volatile) flags.emplace_back("--volatile");
  if (!options.distribute_by.empty()) {
    flags.push_back("--distribute-by " + join_names(options.distribute_by));
  }
  for (const auto& [name, value] : options.labels) {
    flags.push_back(fmt::format("--label {}={}", name, value));
  }
  return fmt::to_string(fmt::join(flags, " "));
}

}  // namespace tuplegrid::cli
