// The commands that start and end a server: serve and shutdown.

#include <sys/resource.h>

#include <atomic>

#include "cli/cluster/settings.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/interruption.h"
#include "cli/message.h"
#include "cli/space_options.h"
#include "cli/terminal.h"
#include "tuplegrid/gateway.h"
#include "tuplegrid/server.h"

namespace tuplegrid::cli {
namespace {

using namespace std::chrono_literals;

constexpr Parameter settings[] = {
    {"--listen HOST:PORT",
     "On loopback, unless --security; port 0 picks one (default: 127.0.0.1:7433)"},
    security_parameter,
    {"--http HOST:PORT", "Where HTTP and the console are served, or off (default: the next port)"},
    {"--http-origin URL...", "Let this origin's web pages call HTTP (repeats)"},
    {"--http-connections N", "The most HTTP connections at once (default: 10000)"},
    data_parameter,
    {"--memory", "Keep no data on disk: all is lost when the server ends"},
    {"--threads N", "The number of shards, each with its own thread (default: 1)"},
    {"--max-memory SIZE", "Refuse puts past this, such as 8GiB (default: 3/4 of what there is)"},
    max_tuple_parameter,
    {"--max-connections N", "The most connections of clients and members (default: 20000)"},
    {"--max-subscriptions N", "The most browsers and listeners of a session (default: 200000)"},
    {"--poll DURATION", "How long a shard polls after a request; 0 is off (default: 50us)"}};

std::vector<Parameter> all_settings() {
  return with_member_settings({std::begin(settings), std::end(settings)});
}

struct Setup {
  ServerOptions options{.data = default_data_folder};
  std::vector<Definition> spaces;
  http::GatewayOptions gateway{.log = write_message};
  ClusterSettings cluster;
};

void apply_settings(const Arguments& arguments, http::GatewayOptions& options) {
  if (arguments.has("--http")) options.listen = arguments.text("--http");
  if (arguments.has("--http-origin")) options.origins = arguments.all("--http-origin");
  options.max_connections =
      arguments.count("--http-connections", 1, INT32_MAX).value_or(options.max_connections);
}

/// Changes only what is given. A relative folder lies under `base`.
void apply_settings(const Arguments& arguments, const std::filesystem::path& base,
                    ServerOptions& options) {
  arguments.refuse_together("--data", "--memory");
  options.listen = arguments.text("--listen", options.listen);
  options.member.threads = arguments.count("--threads").value_or(options.member.threads);
  if (const auto bytes = arguments.bytes("--max-memory")) options.member.max_memory_bytes = bytes;
  options.member.max_tuple_bytes =
      arguments.bytes("--max-tuple").value_or(options.member.max_tuple_bytes);
  options.member.max_subscriptions = arguments.count("--max-subscriptions", 1, INT32_MAX)
                                         .value_or(options.member.max_subscriptions);
  options.max_connections =
      arguments.count("--max-connections", 1, INT32_MAX).value_or(options.max_connections);
  if (arguments.has("--security")) options.security.emplace(base / arguments.text("--security"));
  options.poll = arguments.duration("--poll").value_or(options.poll);
  if (arguments.has("--data")) options.data = base / arguments.text("--data");
  if (arguments.has("--memory")) options.data.reset();
}

Setup read_config(const std::string& path) {
  Setup setup;
  const auto read_settings = [&](const Arguments& arguments) {
    apply_settings(arguments, std::filesystem::path(path).parent_path(), setup.options);
    apply_settings(arguments, setup.gateway);
    setup.cluster.apply_member(arguments, std::filesystem::path(path).parent_path());
  };
  // Tried out here, so that a mistake in the file leaves the data folder as it was.
  const Grid scratch = Grid::in_memory();
  const auto read_space = [&](const Arguments& space) {
    if (!space.has("FIELDS")) fail("the space needs fields, such as fields = \"id INTEGER\"");
    setup.spaces.push_back(
        scratch.create(space.text("SPACE"), space.text("FIELDS"), read_space_options(space))
            .definition());
  };
  read_config_file(path, {all_settings(), read_settings},
                   {with_space_options({fields_parameter}, {}), read_space});
  return setup;
}

// A quick start says nothing, and a slow one a line a second.
auto report_recovery() {
  using Clock = std::chrono::steady_clock;
  return [due = Clock::now() + 1s](std::uint64_t done, std::uint64_t total) mutable {
    if (total == 0 || Clock::now() < due) return;
    due = Clock::now() + 1s;
    say("Reading the data: {}% of {} MiB", 100 * done / total, total >> 20);
  };
}

// The usual soft limit of 1,024 is for programs that use select().
void allow_all_descriptors() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

Status serve(const Arguments& arguments) {
  auto [options, spaces, gateway_options, cluster] =
      arguments.has("--config") ? read_config(arguments.text("--config")) : Setup();
  apply_settings(arguments, {}, options);
  apply_settings(arguments, gateway_options);
  cluster.apply_member(arguments);
  options.cluster = cluster.options();
  if (options.listen.ends_with(":0") && !gateway_options.listen) {
    gateway_options.listen = options.listen;
  }
  const bool serves_http = gateway_options.listen != "off";
  if (serves_http) http::Gateway::check(options, gateway_options);
  allow_all_descriptors();
  std::atomic_flag ending;
  const auto end = [&ending] {
    ending.test_and_set();
    ending.notify_one();
  };
  options.on_shutdown = end;
  std::optional<Error> failure;
  std::atomic<bool> has_failed = false;
  options.on_failure = [&](const Error& error) {
    failure = error;
    has_failed = true;
    end();
  };
  options.member.on_recovery = report_recovery();
  options.log = write_message;

  const Server server(options);
  for (const Definition& definition : spaces) server.grid().create(definition);
  std::optional<http::Gateway> gateway;
  if (serves_http) gateway.emplace(server, gateway_options);
  const Interruption interruption(end, Interruption::Causes::signals);
  if (!options.data) say("This server holds its data in memory only, and loses it at exit.");
  // One write, since a script may read the first line alone and then close the pipe.
  write_output(fmt::format("ready on {}\n{}", server.address(),
                           gateway ? fmt::format("console on {}\n", gateway->url()) : ""));
  ending.wait(false);
  if (has_failed) throw Error(*failure);
  return Status::ok;
}

Status shut_down(const Arguments& arguments) {
  // A server that is long in closing its folder is silent, and must not be taken for gone.
  connect(arguments)
      .new_session({.session_timeout = 10min, .credentials = chosen_credentials(arguments)})
      .shut_down();
  return Status::ok;
}

}  // namespace

Command serve_command() {
  std::vector<Parameter> parameters = all_settings();
  parameters.push_back({"--config FILE", "Settings and spaces in TOML; flags win over it"});
  return {"serve", "Run a grid that other processes can reach", parameters,
          R"(Prints "ready on HOST:PORT" once it serves, then "console on http://HOST:PORT".
Ctrl-C, SIGTERM or `tuplegrid shutdown` ends it.

A configuration file has these flags as its keys, and those of `create` under [spaces.NAME]:
  threads = 4
  [spaces.orders]
  fields = "id INTEGER PRIMARY KEY, price DOUBLE"
  index = ["price"]

Examples:
  tuplegrid serve
  tuplegrid serve --listen 127.0.0.1:0 --memory --threads 4
  tuplegrid serve --listen 0.0.0.0:7433 --security security
  tuplegrid serve --etcd http://127.0.0.1:2379 --grid shop --data a-data
  tuplegrid serve --config tuplegrid.toml)",
          serve};
}

Command shutdown_command() {
  return {"shutdown",
          "End the server, and wait until it has gone",
          {server_parameter},
          "Example:\n  tuplegrid shutdown",
          shut_down};
}

}  // namespace tuplegrid::cli
