#include <algorithm>

#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/message.h"
#include "cli/printer.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

// What is taken is lost if it can't be written. So batches start at one entry, and double while
// the output keeps working, up to about what a pipe holds.
constexpr std::uint64_t bytes_a_take = std::uint64_t{64} << 10;
// A table takes its widths from its first rows.
constexpr std::uint64_t first_table_batch = 100;

void deliver(const std::vector<Entry>& entries, Printer& printer) {
  try {
    for (const Entry& entry : entries) printer.print(entry.tuple());
    printer.flush();
  } catch (const std::exception& error) {
    std::string tuples;
    for (const Entry& entry : entries) tuples += '\n' + to_json(entry.tuple());
    fail("{}. These were taken, and may not have been written:{}", error.what(), tuples);
  }
}

Status take(const Arguments& arguments) {
  arguments.refuse_together("--limit", "--all");
  const Format format = chosen_format(arguments);
  const std::uint64_t limit =
      arguments.has("--all") ? UINT64_MAX : arguments.count("--limit").value_or(1);
  const BrowserOptions options{.order_by = arguments.text("--order-by"),
                               .timeout = arguments.duration("--timeout").value_or(no_wait)};
  const Grid grid = connect(arguments);
  const Space space = grid.space(arguments.text("SPACE"));
  Printer printer(format, space.definition().fields);
  Browser browser = space.take_browser(arguments.text("FILTER"), options);
  const Interruption interruption([&] { browser.close(); });

  std::uint64_t taken = 0;
  std::uint64_t batch = format == Format::table ? first_table_batch : 1;
  while (taken < limit && !interruption.happened()) {
    const std::vector<Entry> entries = browser.next_batch(std::min(batch, limit - taken));
    if (entries.empty()) break;
    const std::uint64_t bytes_before = printer.bytes_written();
    deliver(entries, printer);
    taken += entries.size();
    const std::uint64_t bytes_each = (printer.bytes_written() - bytes_before) / entries.size();
    batch = std::min(2 * batch, 1 + bytes_a_take / (1 + bytes_each));
  }
  if (taken > 0) return Status::ok;
  if (format == Format::table) say("There was nothing to take.");
  return Status::nothing_found;
}

}  // namespace

Command take_command() {
  return {"take",
          "Remove matching entries and print them, oldest first",
          {space_parameter,
           filter_parameter,
           order_parameter,
           {"--limit N", "Take up to N entries (default: 1)"},
           {"--all", "Take until no more come"},
           {"--timeout DURATION", "How long to wait for each: 500ms, 5m, forever (default: 0)"},
           format_parameter,
           server_parameter},
          R"(No two takers get the same entry. The exit status is 1 if nothing was taken.
After Ctrl-C, everything taken is still printed. To get just a few, use --limit, not
`| head`: what lies unread in a pipe is gone.

Examples:
  tuplegrid take jobs "kind = 'render'" --order-by "priority DESC"
  tuplegrid take orders "price < 100" --all --timeout 10s > cheap.jsonl)",
          take};
}

}  // namespace tuplegrid::cli
