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
  before.insert(
      before.end(),
      {index_parameter,
       hash_index_parameter,
       {"--volatile", "The entries need never reach a disk"},
       {"--group NAME", "In a cluster, the seeder group that holds it (default: default)"},
       {"--distribute-by F[,F]", "Keep entries with equal values here together"},
       {"--label NAME=VALUE...", "A label to find the space by (repeats)"},
       {"--ttl DURATION", "How long an entry lives after its put"},
       {"--capacity N", "The most entries"},
       {"--evict POLICY", "When full: none refuses puts (default), lru makes room"},
       {"--max-deliveries N", "How often a job is tried before it is a dead letter"},
       {"--dead-letter SPACE", "Where dead letters go; it is created too"},
       {"--back-off DURATION", "A failed job's first wait, which doubles (default: 1s)"},
       {"--max-back-off DURATION", "Its longest wait (default: 5m)"},
       {"--serial-by F", "Hand out the jobs of each value here one at a time, in order"}});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

SpaceOptions read_space_options(const Arguments& arguments) {
  SpaceOptions options{
      .indexes = read_indexes(arguments, "--index", "--hash-index"),
      .is_volatile = arguments.has("--volatile"),
      .labels = read_labels(arguments),
      .ttl = arguments.duration("--ttl"),
      .capacity = arguments.count("--capacity"),
      .evict =
          arguments.choice<Eviction>("--evict", {{"none", Eviction::none}, {"lru", Eviction::lru}})
              .value_or(Eviction::none),
      .max_deliveries = arguments.count("--max-deliveries", 1, UINT32_MAX),
      .dead_letter = arguments.text("--dead-letter")};
  options.group = arguments.text("--group", options.group);
  options.back_off = arguments.duration("--back-off").value_or(options.back_off);
  options.max_back_off = arguments.duration("--max-back-off").value_or(options.max_back_off);
  if (arguments.has("--serial-by")) {
    const std::vector<std::string> names = split_names(arguments.text("--serial-by"));
    if (names.size() > 1) fail("--serial-by takes one field, not {}", names.size());
    options.serial_by = names[0];
  }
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
  if (options.ttl) flags.push_back("--ttl " + to_word(*options.ttl));
  if (options.capacity) flags.push_back(fmt::format("--capacity {}", *options.capacity));
  if (options.evict == Eviction::lru) flags.emplace_back("--evict lru");
  if (options.max_deliveries) {
    flags.push_back(fmt::format("--max-deliveries {} --dead-letter {}", *options.max_deliveries,
                                options.dead_letter));
  }
  const SpaceOptions defaults;
  if (options.group != defaults.group) flags.push_back("--group " + options.group);
  if (options.back_off != defaults.back_off)
    flags.push_back("--back-off " + to_word(options.back_off));
  if (options.max_back_off != defaults.max_back_off) {
    flags.push_back("--max-back-off " + to_word(options.max_back_off));
  }
  if (!options.serial_by.empty()) flags.push_back("--serial-by " + quote_name(options.serial_by));
  return fmt::to_string(fmt::join(flags, " "));
}

}  // namespace tuplegrid::cli
