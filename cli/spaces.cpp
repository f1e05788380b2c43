// The commands that define spaces: create, alter, drop and spaces.

#include <algorithm>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/printer.h"
#include "cli/space_options.h"

namespace tuplegrid::cli {
namespace {

Status create(const Arguments& arguments) {
  const SpaceOptions options = read_space_options(arguments);
  connect(arguments).create(arguments.text("SPACE"), arguments.text("FIELDS"), options);
  return Status::ok;
}

Status alter(const Arguments& arguments) {
  const Alteration alteration{
      .add_fields = fmt::to_string(fmt::join(arguments.all("--add"), ", ")),
      .add_indexes = read_indexes(arguments, "--index", "--hash-index"),
      .drop_indexes = read_indexes(arguments, "--drop-index", "--drop-hash-index")};
  if (alteration.add_fields.empty() && alteration.add_indexes.empty() &&
      alteration.drop_indexes.empty()) {
    fail("say what to change: --add, --index, --hash-index, --drop-index or --drop-hash-index");
  }
  connect(arguments).alter(arguments.text("SPACE"), alteration);
  return Status::ok;
}

Status drop(const Arguments& arguments) {
  connect(arguments).drop(arguments.text("SPACE"));
  return Status::ok;
}

Status spaces(const Arguments& arguments) {
  const Labels labels = read_labels(arguments);
  const Format format = chosen_format(arguments);
  const std::vector<SpaceInfo> listed = connect(arguments).spaces(labels);
  const bool any_undeliverable = std::ranges::any_of(listed, &SpaceInfo::undeliverable);
  const auto to_row = [&](const SpaceInfo& space) {
    Tuple row{{"name", space.definition.name},
              {"entries", space.entries},
              {"ready", space.ready},
              {"delayed", space.delayed},
              {"locked", space.locked}};
    if (any_undeliverable) row.set("undeliverable", space.undeliverable);
    row.set("fields", to_declaration(space.definition));
    row.set("options", to_flags(space.definition.options));
    return row;
  };
  Printer printer = Printer::for_rows_like(format, to_row({}));
  for (const SpaceInfo& space : listed) printer.print(to_row(space));
  printer.flush();
  return Status::ok;
}

}  // namespace

Command create_command() {
  return {"create", "Define a space",
          with_space_options({space_parameter, fields_parameter}, {server_parameter}),
          R"help(Types: BOOLEAN, INTEGER, DOUBLE, TEXT, BLOB, DATE, TIMESTAMP and JSON.
Without a primary key the space is a bag, which allows duplicates.
Creating a space again with the same definition succeeds.

Examples:
  tuplegrid create orders "id INTEGER PRIMARY KEY, symbol TEXT NOT NULL, price DOUBLE"
  tuplegrid create stock "shop TEXT, item TEXT, count INTEGER, PRIMARY KEY (shop, item)"
  tuplegrid create jobs "kind TEXT, priority INTEGER" --hash-index kind --index priority
  tuplegrid create mail "address TEXT, body TEXT" --max-deliveries 5 --dead-letter unsent
  tuplegrid create cache "url TEXT PRIMARY KEY, page BLOB" --capacity 1000 --evict lru)help",
          create};
}

Command alter_command() {
  return {"alter",
          "Add fields to a space, or add and drop indexes",
          {space_parameter,
           {"--add FIELDS...", "Nullable fields, declared as in SQL"},
           index_parameter,
           hash_index_parameter,
           {"--drop-index F[,F]...", "Drop an ordered index"},
           {"--drop-hash-index F[,F]...", "Drop a hash index"},
           server_parameter},
          R"(The space stays in use meanwhile.

Examples:
  tuplegrid alter orders --add "note TEXT, due DATE" --index due
  tuplegrid alter orders --drop-index due)",
          alter};
}

Command drop_command() {
  return {"drop",
          "Remove a space and all its entries",
          {space_parameter, server_parameter},
          "Example:\n  tuplegrid drop orders",
          drop};
}

Command spaces_command() {
  return {
      "spaces",
      "List the spaces, with their sizes and definitions",
      {{"--label NAME=VALUE...", "Only those with this label (repeats)"},
       format_parameter,
       server_parameter},
      R"(Each entry is ready, delayed (also while it backs off) or locked. One whose deliveries are
spent, and which its dead-letter space can't take, is undeliverable; that column shows if any is.

Examples:
  tuplegrid spaces
  tuplegrid spaces --label team=billing)",
      spaces};
}

}  // namespace tuplegrid::cli
