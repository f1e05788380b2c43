// The commands that read: get, query and export.

#include <algorithm>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/printer.h"
#include "cli/terminal.h"
#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

Key read_key(const Definition& definition, const std::vector<std::string>& words) {
  std::vector<Field> fields;
  for (const std::string& name : definition.key) {
    fields.push_back(*std::ranges::find(definition.fields, name, &Field::name));
  }
  if (fields.empty()) fields.push_back({"_id", Type::integer});
  if (words.size() != fields.size()) {
    fail("the key of {} is ({}), so it takes {}, not {}", definition.name,
         to_declaration({"", fields, {}}), counted(fields.size(), "value"), words.size());
  }
  Key key;
  for (const Field& field : fields) {
    const std::string& word = words[key.size()];
    const auto value = from_text(field.type, word);
    if (!value) {
      fail("{} is {}, and {} is not", quote_name(field.name), to_string(field.type), excerpt(word));
    }
    key.push_back(*value);
  }
  return key;
}

Status get(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const Duration timeout = arguments.duration("--timeout").value_or(no_wait);
  const Grid grid = connect(arguments);
  const Space space = grid.space(arguments.text("SPACE"));
  const Definition definition = space.definition();
  const auto entry = space.get(read_key(definition, arguments.all("KEY")), timeout);
  if (!entry) {
    if (format == Format::table) say("No entry has that key.");
    return Status::nothing_found;
  }
  Printer printer(format, definition.fields);
  printer.print(entry->tuple());
  printer.flush();
  return Status::ok;
}

Status print_matches(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const QueryOptions options{arguments.text("--order-by"), arguments.count("--limit")};
  const Grid grid = connect(arguments);
  const Space space = grid.space(arguments.text("SPACE"));
  Printer printer(format, space.definition().fields);
  for (const Entry& entry : space.query(arguments.text("FILTER"), options)) {
    printer.print(entry.tuple());
  }
  printer.flush();
  return Status::ok;
}

Status query(const Arguments& arguments) {
  if (!arguments.has("--count") && !arguments.has("--explain")) return print_matches(arguments);
  arguments.refuse_together("--count", "--explain");
  const auto limit = arguments.count("--limit");
  const Grid grid = connect(arguments);
  const Space space = grid.space(arguments.text("SPACE"));
  const Filter filter = arguments.text("FILTER");
  if (arguments.has("--count")) {
    write_output(fmt::format("{}\n", std::min(space.count(filter), limit.value_or(UINT64_MAX))));
  } else {
    write_output(printable_lines(space.explain(filter)));
  }
  return Status::ok;
}

constexpr Parameter limit_parameter{"--limit N", "At most N tuples"};

}  // namespace

Command get_command() {
  return {"get",
          "Print the entry with a key",
          {space_parameter,
           {"KEY...", "A value for each field of the key; in a bag, the _id"},
           {"--timeout DURATION", "How long to wait for the entry to appear (default: 0)"},
           format_parameter,
           server_parameter},
          R"(The exit status is 1 if there is no such entry.

Examples:
  tuplegrid get orders 7
  tuplegrid get stock Oslo "green tea" --timeout 10s)",
          get};
}

Command query_command() {
  return {"query",
          "Print the tuples that match a filter",
          {space_parameter,
           filter_parameter,
           order_parameter,
           limit_parameter,
           {"--count", "Print only their number"},
           {"--explain", "Print how the filter would be run"},
           format_parameter,
           server_parameter},
          R"(Examples:
  tuplegrid query orders "symbol = 'ACME' AND price > 50"
  tuplegrid query orders --order-by "price DESC" --limit 10
  tuplegrid query orders "price IS NULL" --count)",
          query};
}

Command export_command() {
  return {"export",
          "Write a space's tuples as CSV, TSV or JSON Lines",
          {space_parameter, filter_parameter, order_parameter, limit_parameter, format_parameter,
           server_parameter},
          R"(`import` reads the result back. In CSV and TSV, text that a spreadsheet would run as a
formula gets a leading ', which `import` removes.

Examples:
  tuplegrid export orders --format csv > orders.csv
  tuplegrid export orders "price > 100" --order-by id > large.jsonl)",
          print_matches};
}

}  // namespace tuplegrid::cli
