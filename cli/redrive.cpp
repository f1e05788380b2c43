#include "cli/commands.h"
#include "cli/message.h"

namespace tuplegrid::cli {
namespace {

Status redrive(const Arguments& arguments) {
  const std::uint64_t moved =
      connect(arguments).redrive(arguments.text("SPACE"), arguments.text("FILTER"));
  say("Sent {} back.", counted(moved, "dead letter"));
  return Status::ok;
}

}  // namespace

Command redrive_command() {
  return {"redrive",
          "Send dead letters back to their space",
          {{"SPACE", "The space, or its dead-letter space"}, filter_parameter, server_parameter},
          R"(They come back as new entries, with no deliveries. The filter may also use _reason,
_deliveries and _failed_at. A letter whose key has an entry again stays where it is.

Examples:
  tuplegrid redrive jobs
  tuplegrid redrive jobs "_reason LIKE '%timed out%'")",
          redrive};
}

}  // namespace tuplegrid::cli
