#pragma once

#include "cli/command.h"

namespace tuplegrid::cli {

Command serve_command();
Command create_command();
Command alter_command();
Command drop_command();
Command spaces_command();
Command put_command();
Command get_command();
Command query_command();
Command take_command();
Command watch_command();
Command work_command();
Command redrive_command();
Command import_command();
Command export_command();
Command members_command();
Command status_command();
Command group_command();
Command cluster_command();
Command secure_command();
Command user_command();
Command backup_command();
Command restore_command();
Command shutdown_command();
Command shell_command();
Command demo_command();

std::span<const Command> all_commands();

}  // namespace tuplegrid::cli
