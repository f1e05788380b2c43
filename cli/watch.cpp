#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/printer.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t events_a_batch = 1000;

Status watch(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const auto scope = arguments.choice<TimeScope>("--scope", {{"all", TimeScope::all},
                                                             {"new", TimeScope::new_entries},
                                                             {"snapshot", TimeScope::snapshot}});
  const Grid grid = connect(arguments);
  const Space space = grid.space(arguments.text("SPACE"));
  Printer printer = Printer::for_events(format, space.definition());
  EventBrowser events = space.event_browser(
      arguments.text("FILTER"),
      {.scope = scope.value_or(TimeScope::all), .conflate = arguments.has("--conflate")});
  const Interruption interruption([&] { events.close(); });
  for (;;) {
    const std::vector<Event> batch = events.next_batch(events_a_batch);
    if (batch.empty()) return Status::ok;
    for (const Event& event : batch) printer.print(event);
    printer.flush();
  }
}

}  // namespace

Command watch_command() {
  return {"watch",
          "Follow a filter: what matches now, then every change",
          {space_parameter,
           filter_parameter,
           {"--scope SCOPE", "all (default), new (only changes) or snapshot (no changes)"},
           {"--conflate", "When behind, skip to each key's latest value"},
           format_parameter,
           server_parameter},
          R"(Events:
  initial  the entry matched at the start      synced  the initial values are complete
  put      a new value matches                 leave   a new value matches no more
  take     a matching entry was removed        expire  its time to live ran out
  evict    it was removed to make room         reset   events were missed; it starts again
  stale    the server is away; synced follows when it is back and all has caught up

Examples:
  tuplegrid watch orders "price > 100"
  tuplegrid watch orders --scope new | jq .tuple)",
          watch};
}

}  // namespace tuplegrid::cli
