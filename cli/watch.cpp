#include <unistd.h>

#include "cli/cluster/settings.h"
#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/live_table.h"
#include "cli/printer.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t events_a_batch = 1000;
constexpr std::chrono::milliseconds frame_time(100);

void print_events(EventBrowser& events, Printer printer) {
  for (std::vector<Event> batch; !(batch = events.next_batch(events_a_batch)).empty();) {
    for (const Event& event : batch) printer.print(event);
    printer.flush();
  }
}

void show_live(EventBrowser& events, LiveTable table, const Interruption& interruption) {
  using Clock = LiveTable::Clock;
  Screen::clear();
  for (std::string shown; !interruption.happened();) {
    const Clock::time_point due = Clock::now() + frame_time;
    for (Clock::time_point now; (now = Clock::now()) < due;) {
      const std::vector<Event> batch = events.next_batch(events_a_batch, due - now);
      if (batch.empty()) break;
      for (const Event& event : batch) table.apply(event, now);
    }
    std::string picture = table.draw(terminal_size(STDOUT_FILENO).value_or(TerminalSize{}), due);
    if (picture != shown) write_output(shown = std::move(picture));
  }
}

Status watch(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const auto scope = arguments.choice<TimeScope>("--scope", {{"all", TimeScope::all},
                                                             {"new", TimeScope::new_entries},
                                                             {"snapshot", TimeScope::snapshot}});
  Attachment attachment(arguments);
  const Space space = attachment.grid().space(arguments.text("SPACE"));
  const Definition definition = space.definition();
  EventBrowser events = space.event_browser(arguments.text("FILTER"),
                                            {.scope = scope.value_or(TimeScope::all),
                                             .conflate = arguments.has("--conflate"),
                                             .distribution = chosen_distribution(arguments)});
  const Interruption interruption([&] { events.close(); });
  if (arguments.has("--format") || format != Format::table || scope == TimeScope::snapshot) {
    print_events(events, Printer::for_events(format, definition));
  } else {
    show_live(events, LiveTable(definition, arguments.text("FILTER")), interruption);
  }
  return Status::ok;
}

}  // namespace

Command watch_command() {
  return {"watch", "Follow a filter: what matches now, then every change",
          with_seeder_settings(
              {space_parameter,
               filter_parameter,
               {"--scope SCOPE", "all (default), new (only changes) or snapshot (no changes)"},
               {"--conflate", "When behind, skip to each key's latest value"},
               format_parameter,
               server_parameter}),
          R"(On a terminal it shows the result as a live table, unless --format is given.

Events:
  initial  the entry matched at the start      synced  the initial values are complete
  put      a new value matches                 leave   a new value matches no more
  take     a matching entry was removed        expire  its time to live ran out
  evict    it was removed to make room         reset   events were missed; it starts again
  stale    the server is away; synced follows when it is back and all has caught up
  seed     --seeded: it came into this share   unseed  --seeded: it went to another member

Examples:
  tuplegrid watch orders "price > 100"
  tuplegrid watch orders --scope new | jq .tuple)",
          watch};
}

}  // namespace tuplegrid::cli
