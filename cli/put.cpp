#include <poll.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/lines.h"
#include "cli/loader.h"
#include "cli/message.h"
#include "cli/terminal.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

bool wait_for_input(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

void put_lines(const Space& space, const PutOptions& options) {
  if (terminal_size(STDIN_FILENO)) say("Type a JSON object on each line, and Ctrl-D to end.");
  const Definition definition = space.definition();
  Loader loader(space, options);
  std::string buffer(std::size_t{256} << 10, '\0');
  Lines lines([&] {
    // What has come must not wait for a batch to fill.
    if (!wait_for_input(0)) {
      loader.finish();
      wait_for_input(-1);
    }
    const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size < 0) fail_with_errno("read standard input");
    return std::string_view(buffer.data(), static_cast<std::size_t>(size));
  });
  while (const auto line = lines.next()) {
    try {
      const Tuple tuple = from_json(*line, definition);
      // Checked now, so that nothing after a bad line is stored.
      space.check(tuple);
      loader.put(tuple, lines.number(), line->size());
    } catch (const Error& error) {
      loader.finish();
      fail("line {}: {}\nPut the {} before that line, and none after.", lines.number(),
           error.what(), counted(loader.acknowledged(), "tuple"));
    }
  }
  loader.finish();
}

PutOptions read_put_options(const Arguments& arguments) {
  arguments.refuse_together("--delay", "--at");
  PutOptions options{.ttl = arguments.duration("--ttl"),
                     .delay = arguments.duration("--delay").value_or(no_wait)};
  if (!arguments.has("--at")) return options;
  const std::optional<Value> due = from_text(Type::timestamp, arguments.text("--at"));
  if (!due) {
    fail("--at takes a time such as 2030-01-31T09:00:00+01:00, not {}",
         excerpt(arguments.text("--at")));
  }
  options.at = due->as<Timestamp>();
  return options;
}

Status put(const Arguments& arguments) {
  const PutOptions options = read_put_options(arguments);
  const Grid grid = connect(arguments);
  const Space space = grid.space(arguments.text("SPACE"));
  if (arguments.has("JSON")) {
    space.put(from_json(arguments.text("JSON"), space.definition()), options);
  } else {
    put_lines(space, options);
  }
  return Status::ok;
}

}  // namespace

Command put_command() {
  return {
      "put",
      "Store one tuple, or JSON Lines from standard input",
      {space_parameter,
       {"[JSON]", "The tuple, as a JSON object"},
       {"--ttl DURATION", "How long each entry lives, or forever (default: as the space says)"},
       {"--delay DURATION", "Keep it from take and work for this long"},
       {"--at TIME", "Or until then, in ISO 8601 (UTC if it has no offset)"},
       server_parameter},
      R"(A tuple replaces the entry with its key, and fields that it leaves out are NULL. Dates and
timestamps are ISO 8601, and blobs base64. Status 0 means that all were acknowledged.
A bad line ends the command, and the lines before it stay; `import` checks a whole file first.

Examples:
  tuplegrid put orders '{"id": 1, "symbol": "ACME", "price": 99.5}'
  tuplegrid put jobs '{"kind": "remind"}' --delay 10m
  tail -f orders.jsonl | tuplegrid put orders)",
      put};
}

}  // namespace tuplegrid::cli
