// The commands that copy a grid: backup and restore.

#include "cli/commands.h"
#include "cli/message.h"

namespace tuplegrid::cli {
namespace {

Status back_up(const Arguments& arguments) {
  connect(arguments).backup(arguments.text("FILE"));
  return Status::ok;
}

Status restore_backup(const Arguments& arguments) {
  const std::string folder = arguments.text("--data", default_data_folder);
  try {
    restore(arguments.text("FILE"), folder, {.replace = arguments.has("--force")});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument || arguments.has("--force")) throw;
    fail("{}\nTo replace a folder's data, give --force.", error.what());
  }
  say("Restored. To serve it: tuplegrid serve --data {}", folder);
  return Status::ok;
}

}  // namespace

Command backup_command() {
  return {"backup",
          "Copy a running grid, as of one instant, into a new file",
          {{"FILE", "The file to make, where this command runs"}, server_parameter},
          R"(Writers don't wait. Of a volatile space, only the definition is copied.

Example:
  tuplegrid backup monday.backup)",
          back_up};
}

Command restore_command() {
  return {"restore",
          "Make a data folder from a backup",
          {{"FILE", "What `backup` wrote"},
           data_parameter,
           {"--force", "Replace the data that the folder has"}},
          R"(No server may be using the folder. What it holds stays unless the backup proves whole.

Example:
  tuplegrid restore monday.backup --data restored && tuplegrid serve --data restored)",
          restore_backup};
}

}  // namespace tuplegrid::cli
