#include <csignal>
#include <exception>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/terminal.h"

std::span<const tuplegrid::cli::Command> tuplegrid::cli::all_commands() {
  static const std::vector<Command> commands = with_credentials(
      {serve_command(),   create_command(),   alter_command(),   drop_command(),   spaces_command(),
       put_command(),     get_command(),      query_command(),   take_command(),   watch_command(),
       work_command(),    redrive_command(),  import_command(),  export_command(), backup_command(),
       restore_command(), shutdown_command(), members_command(), status_command(), group_command(),
       cluster_command(), secure_command(),   user_command(),    shell_command(),  demo_command()});
  return commands;
}

int main(int count, char** words) {
  using namespace tuplegrid::cli;
  // A closed pipe has to show as a failed write, since `take` must say what it couldn't deliver.
  std::signal(SIGPIPE, SIG_IGN);
  // So has a file that reaches its size limit.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(run_command_line(all_commands(), {words + 1, words + count}));
  } catch (const ReaderGone&) {
    return static_cast<int>(Status::ok);
  } catch (const std::exception& error) {
    say("tuplegrid: {}", error.what());
    return static_cast<int>(Status::error);
  }
}
