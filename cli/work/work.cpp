#include <csignal>

#include "cli/cluster/settings.h"
#include "cli/commands.h"
#include "cli/work/worker.h"

namespace tuplegrid::cli {
namespace {

constexpr std::uint64_t most_jobs = 1024;

Status work(const Arguments& arguments) {
  const std::uint64_t jobs = arguments.count("--jobs", 1, most_jobs).value_or(1);
  WorkOrder order{
      .space = arguments.text("SPACE"),
      .filter = arguments.text("FILTER"),
      .browsing = {.order_by = arguments.text("--order-by"),
                   .lease = arguments.duration("--lease"),
                   .distribution = chosen_distribution(arguments)},
      .until_empty = arguments.has("--until-empty"),
      .session_timeout =
          arguments.duration("--session-timeout").value_or(GridOptions().session_timeout),
      .program = Program::find(arguments.all("COMMAND"))};
  if (arguments.has("--results")) order.results = arguments.text("--results");
  // If our parent left this ignored, commands would end with no status to read.
  std::signal(SIGCHLD, SIG_DFL);
  const Guard guard(jobs);
  Worker(std::move(order), arguments).run(guard);
  return Status::ok;
}

}  // namespace

Command work_command() {
  return {
      "work", "Run a program on each job, and lose none if it or its worker dies",
      with_seeder_settings(
          {space_parameter,
           filter_parameter,
           {"-- COMMAND...", "The program and its arguments, after --. No shell reads them"},
           order_parameter,
           {"--jobs N", "How many to run at a time (default: 1)"},
           {"--results SPACE", "Store the JSON Lines that it prints here, as the job is completed"},
           {"--until-empty", "End once nothing matches, locked and delayed entries included"},
           {"--lease DURATION", "Kill a command after this long, and let its job come again"},
           {"--session-timeout DURATION",
            "When a silent worker's jobs go to others (default: 10s)"},
           server_parameter}),
      R"(COMMAND gets the tuple as a line of JSON on standard input, and $TUPLEGRID_DELIVERIES and
$TUPLEGRID_FENCING_TOKEN. Status 0 completes the job. Any other fails it, with the end of
standard error as the reason, and it comes again after a back-off. Ctrl-C and SIGTERM finish the
running jobs first. A worker waits for a server that is away.

Examples:
  tuplegrid work jobs "kind = 'render'" --jobs 4 --lease 10m -- ./render.py
  tuplegrid work numbers --results squares --until-empty -- jq -c '{n, square: (.n * .n)}'
  tuplegrid work lines --etcd http://127.0.0.1:2379 --grid shop --seeded -- ./count-words.py)",
      work};
}

}  // namespace tuplegrid::cli
