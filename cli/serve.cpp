#include <csignal>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/terminal.h"
#include "tuplegrid/server.h"

namespace tuplegrid::cli {
namespace {

Status serve(const Arguments& arguments) {
  arguments.refuse_together("--data", "--memory");
  ServerOptions options;
  options.listen = arguments.text("--listen", default_address);
  options.member.threads = arguments.count("--threads").value_or(options.member.threads);
  options.log = write_message;

  // Blocked before the server's threads start, so that they inherit the mask.
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  const Server server(options);
  say("This server holds its data in memory only, and loses it at exit.{}",
      arguments.has("--data") ? " Nothing is written to the --data folder." : "");
  write_output(fmt::format("ready on {}\n", server.address()));
  int signal = 0;
  sigwait(&endings, &signal);
  return Status::ok;
}

}  // namespace

Command serve_command() {
  return {"serve",
          "Run a grid that other processes can reach",
          {{"--listen HOST:PORT", "A loopback address; port 0 picks one (default: 127.0.0.1:7433)"},
           {"--threads N", "The number of shards, each with its own thread (default: 1)"},
           {"--memory", "Hold the data in memory only, as this version always does"},
           {"--data DIR", "Accepted, but this version writes nothing there"}},
          R"(Prints "ready on HOST:PORT" once it serves. Ctrl-C or SIGTERM ends it.

Examples:
  tuplegrid serve
  tuplegrid serve --listen 127.0.0.1:0 --threads 4)",
          serve};
}

}  // namespace tuplegrid::cli
