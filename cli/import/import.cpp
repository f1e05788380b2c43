// An import surveys the file's first rows to decide how to read it, checks every row into a spool,
// and only then creates the space and writes. If a value doesn't fit, the whole file is surveyed
// and checked again, since a late row may call for a wider type.

#include <algorithm>

#include "cli/commands.h"
#include "cli/flaw.h"
#include "cli/import/names.h"
#include "cli/import/seen_keys.h"
#include "cli/import/spool.h"
#include "cli/import/tuple_file.h"
#include "cli/loader.h"
#include "cli/space_options.h"

namespace tuplegrid::cli {
namespace {

constexpr std::uint64_t first_rows = 5000;

std::optional<char> read_delimiter(const Arguments& arguments) {
  if (!arguments.has("--delimiter")) return std::nullopt;
  const std::string given = arguments.text("--delimiter");
  if (given == "tab" || given == "\\t") return '\t';
  if (given.size() != 1 || given.find_first_of("\"\r\n") == 0) {
    fail("--delimiter takes one character, or tab, not {}", excerpt(given));
  }
  return given[0];
}

FileOptions read_file_options(const Arguments& arguments) {
  return {.null_words = arguments.all("--null"),
          .all_text = arguments.has("--all-text"),
          .delimiter = read_delimiter(arguments),
          .has_quotes = arguments.choice<bool>("--quotes", {{"yes", true}, {"no", false}}),
          .skips_repeated_header =
              arguments.choice<bool>("--repeated-header", {{"skip", true}, {"keep", false}}),
          .header_line = arguments.count("--header-line"),
          .first_line = arguments.count("--first-line"),
          .last_line = arguments.count("--last-line"),
          .decimal = arguments.choice<Style>(
              "--decimal", {{"point", Style::decimal_point}, {"comma", Style::decimal_comma}}),
          .date_order = arguments.choice<Style>(
              "--date-order", {{"dmy", Style::day_first}, {"mdy", Style::month_first}})};
}

/// `base` with the key and the options that the flags ask for.
Definition with_flags(Definition base, const Definition& flags) {
  const auto resolve = [&](std::vector<std::string>& names) {
    for (std::string& name : names) {
      if (const Field* field = field_for(name, base.fields)) name = field->name;
    }
  };
  if (!flags.key.empty()) base.key = flags.key;
  if (flags.options != SpaceOptions()) base.options = flags.options;
  resolve(base.key);
  resolve(base.options.distribute_by);
  for (Index& index : base.options.indexes) resolve(index.fields);
  if (const Field* field = field_for(base.options.serial_by, base.fields);
      field && !base.options.serial_by.empty()) {
    base.options.serial_by = field->name;
  }
  return base;
}

/// Fails unless every row can be stored, and no two have one key.
Spool check_rows(TupleFile& file, const std::vector<Field>& fields, const Definition& definition,
                 std::size_t max_row_bytes) {
  // The real space isn't created until the file has passed.
  const Grid scratch = Grid::in_memory({.max_tuple_bytes = max_row_bytes});
  const Space space = scratch.create(definition);
  SeenKeys keys(definition.key, fields);
  Spool spool(fields);
  file.read([&](const std::vector<FieldView>& tuple, std::uint64_t line) {
    const bool may_be_large =
        rough_size(tuple) + 16 * definition.fields.size() + 16 > max_row_bytes;
    // A file gives valid values of its fields' types, so rows differ only in which are NULL.
    const bool has_null = std::ranges::any_of(tuple, &ValueView::is_null, &FieldView::value);
    try {
      if (has_null || may_be_large || spool.size() == 0) space.check(tuple);
    } catch (const Error& error) {
      fail("line {}: {}", line, error.what());
    }
    keys.add(tuple, line, spool);
    spool.add(tuple, line);
  });
  keys.refuse_repeats(spool);
  const SpaceOptions& options = definition.options;
  if (options.evict == Eviction::none && spool.size() > options.capacity.value_or(UINT64_MAX)) {
    throw Flaw("{} don't fit the capacity of {}", counted(spool.size(), "row"), *options.capacity);
  }
  return spool;
}

struct Checked {
  Definition definition;
  std::vector<std::string> remarks;
  Spool rows;
};

Checked check_file(TupleFile& file, const std::optional<Definition>& existing,
                   const Definition& flags, std::size_t max_row_bytes) {
  const auto attempt = [&](std::uint64_t surveyed_rows) {
    const TupleFile::Plan plan = file.survey(surveyed_rows);
    const Definition definition =
        existing ? *existing : with_flags({flags.name, plan.fields}, flags);
    return Checked{definition, plan.remarks,
                   check_rows(file, plan.fields, definition, max_row_bytes)};
  };
  try {
    return attempt(first_rows);
  } catch (const Flaw&) {
    throw;
  } catch (const std::runtime_error&) {
    return attempt(UINT64_MAX);
  }
}

void write_rows(const Spool& rows, const Space& space, Progress& progress) {
  Loader loader(space);
  std::uint64_t done = 0;
  rows.read([&](const std::vector<FieldView>& tuple, std::uint64_t line) {
    loader.put(tuple, line, rough_size(tuple));
    progress.show(++done, rows.size());
  });
  loader.finish();
  progress.clear();
}

Status import_file(const Arguments& arguments) {
  const std::string path = arguments.text("FILE");
  const FileOptions options = read_file_options(arguments);
  Definition flags{arguments.text("SPACE"), {}, {}, read_space_options(arguments)};
  if (arguments.has("--key")) flags.key = split_names(arguments.text("--key"));

  const Grid grid = connect(arguments);
  std::optional<Definition> existing;
  if (const auto space = grid.find(flags.name)) {
    existing = space->definition();
    // Changes nothing, but fails with the difference if the flags ask for something else.
    grid.create(with_flags(*existing, flags));
  }
  const std::vector<Field> declared = existing ? existing->fields : std::vector<Field>();

  Progress progress;
  bool is_writing = false;
  try {
    Source source(path, arguments.text("--encoding"), progress);
    const auto file = open_file(source, options, declared);
    progress.begin("Checking");
    const auto [definition, remarks, rows] =
        check_file(*file, existing, flags, grid.max_tuple_bytes());
    const Space space = existing ? grid.space(flags.name) : grid.create(definition);
    is_writing = true;
    progress.begin("Writing");
    for (const std::string& remark : remarks) say("Note: {}.", remark);
    if (!existing) say("Created {}: {}", definition.name, to_declaration(definition));
    write_rows(rows, space, progress);
    say("Imported {} into {}.", counted(rows.size(), "row"), definition.name);
  } catch (const std::runtime_error& error) {
    fail("{}: {}{}", path == "-" ? "standard input" : path, error.what(),
         is_writing ? "" : "\nNothing was imported.");
  }
  return Status::ok;
}

}  // namespace

Command import_command() {
  return {
      "import", "Load a CSV, TSV or JSON Lines file, creating the space if need be",
      with_space_options(
          {space_parameter,
           {"FILE", "The file, or - for standard input"},
           {"--key F[,F]", "The new space's primary key (default: none, so a bag)"},
           {"--null TEXT...", "A cell that stands for NULL in every column (repeats)"},
           {"--all-text", "Infer no types: every column is TEXT"},
           {"--encoding NAME", "Such as windows-1252 (default: UTF-8)"},
           {"--delimiter CHARACTER", "Such as '|' or tab (default: found in the file)"},
           {"--quotes WHETHER", "no if a quote is a character like any other (default: yes)"},
           {"--header-line N", "The line with the names, or 0 if there is none"},
           {"--repeated-header WHAT", "skip or keep the rows that repeat the header"},
           {"--first-line N", "Leave out the rows before this line, such as one of units"},
           {"--last-line N", "Leave out what comes after this line"},
           {"--decimal MARK", "point (1,234.5) or comma (1.234,5)"},
           {"--date-order ORDER", "dmy (31/01/2024) or mdy (01/31/2024)"}},
          {server_parameter}),
      R"(The whole file is checked before anything is created or written. Where it can be read in two
ways, import stops and names the flag that settles it. To choose the types yourself, create
the space first.

Examples:
  tuplegrid import orders orders.csv --key id --index price
  tuplegrid import sales umsatz.csv --encoding windows-1252 --decimal comma
  zcat events.jsonl.gz | tuplegrid import events -)",
      import_file};
}

}  // namespace tuplegrid::cli
