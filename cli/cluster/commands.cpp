// The commands that show and run a cluster: members, status, group and cluster.

#include "cli/commands.h"

#include "cli/cluster/settings.h"
#include "cli/cluster/trial.h"
#include "cli/message.h"
#include "cli/printer.h"
#include "tuplegrid/server.h"

namespace tuplegrid::cli {
namespace {

constexpr std::uint64_t most_trial_members = 16;

Tuple to_row(const MemberInfo& member) {
  return {{"id", fmt::format("{:016x}", member.id)},
          {"address", member.address},
          {"host", member.host},
          {"groups", fmt::to_string(fmt::join(member.groups, ","))},
          {"primaries", member.primaries},
          {"backups", member.backups},
          {"leaving", member.is_leaving}};
}

Tuple to_row(const GroupStatus& group) {
  return {{"group", group.name},
          {"seeders", group.seeders},
          {"backups", group.backups},
          {"without_backup", group.without_backup},
          {"in_transfer", group.in_transfer},
          {"unavailable", group.unavailable}};
}

template <auto Part>
Status show(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const GridStatus status = connect(arguments).status();
  const auto& items = status.*Part;
  Printer printer = Printer::for_rows_like(format, to_row(std::decay_t<decltype(items[0])>()));
  for (const auto& item : items) printer.print(to_row(item));
  printer.flush();
  if (!status.trouble.empty()) say("This may be out of date: {}", status.trouble);
  return Status::ok;
}

Status change_group(const Arguments& arguments) {
  arguments.refuse_together("--backups", "--accept-loss");
  const std::string name = arguments.text("NAME");
  if (const auto backups = arguments.count("--backups", 0, 7)) {
    connect(arguments).set_backups(name, static_cast<unsigned>(*backups));
  } else if (arguments.has("--accept-loss")) {
    say("Gave up {}.", counted(connect(arguments).accept_loss(name), "partition"));
  } else {
    fail("say what to change: --backups or --accept-loss");
  }
  return Status::ok;
}

Status up(const Arguments& arguments) {
  for (const Parameter& other : with_etcd_settings({{"[DIR]...", {}}})) {
    if (arguments.has(other.name())) fail("{} is for cluster rebuild, not up", other.name());
  }
  run_trial_cluster(arguments.count("--members", 1, most_trial_members).value_or(3),
                    arguments.text("--listen", default_address));
  return Status::ok;
}

Status rebuild(const Arguments& arguments) {
  for (const std::string_view other : {"--members", "--listen"}) {
    if (arguments.has(other)) fail("{} is for cluster up, not rebuild", other);
  }
  if (!arguments.has("--etcd") || !arguments.has("DIR")) {
    fail("cluster rebuild needs --etcd, and the data folder of every member");
  }
  ClusterSettings settings;
  settings.apply_etcd(arguments);
  const ClusterOptions cluster = *settings.options();
  const std::vector<std::string>& folders = arguments.all("DIR");
  rebuild_cluster(cluster.coordination, cluster.grid, {folders.begin(), folders.end()});
  say("Rebuilt the grid {} from {}. Its members can start.", cluster.grid,
      counted(folders.size(), "folder"));
  return Status::ok;
}

Status run_action(const Arguments& arguments) {
  using Action = Status (*)(const Arguments&);
  return (*arguments.choice<Action>("ACTION", {{"up", up}, {"rebuild", rebuild}}))(arguments);
}

}  // namespace

Command members_command() {
  return {"members",
          "List the members, and how many partitions each holds",
          {format_parameter, server_parameter},
          "Example:\n  tuplegrid members",
          show<&GridStatus::members>};
}

Command status_command() {
  return {"status",
          "Show each seeder group's health",
          {format_parameter, server_parameter},
          R"(A group has 512 partitions. Of those, it counts:
  without_backup  with one copy, so that the loss of its member would stop them
  in_transfer     being copied or handed over to another member
  unavailable     with no copy on a running member
If the member that answers can't use etcd, standard error says why.

Example:
  tuplegrid status)",
          show<&GridStatus::groups>};
}

Command group_command() {
  return {
      "group",
      "Set a seeder group's backups, or give up what it has lost",
      {{"NAME", "The group's name"},
       {"--backups N", "How many backups each partition has, 0 to 7 (at first: 1)"},
       {"--accept-loss", "Let unavailable partitions serve again, WITHOUT their data"},
       server_parameter},
      R"(Accept a loss only if the members that held the partitions won't return with their folders.

Examples:
  tuplegrid group default --backups 2
  tuplegrid group default --accept-loss)",
      change_group};
}

Command cluster_command() {
  return {"cluster", "Run a trial cluster, or rebuild a cluster's records in etcd",
          with_etcd_settings(
              {{"ACTION", "up or rebuild"},
               {"[DIR]...", "rebuild: the data folder of every member"},
               {"--members N", "up: how many (default: 3)"},
               {"--listen HOST:PORT", "up: the first one's address (default: 127.0.0.1:7433)"}}),
          R"(up runs etcd, from $PATH, and members on loopback, and prints their addresses.
Ctrl-C ends them and removes their data.

rebuild is for an etcd that has lost the grid. Stop all members first. In place of a data folder,
one with a copy of its file `cluster` will do.

Examples:
  tuplegrid cluster up --members 3
  tuplegrid cluster rebuild --etcd http://127.0.0.1:2379 --grid shop a-data b-data c-data)",
          run_action};
}

}  // namespace tuplegrid::cli
