#include "cli/cluster/trial.h"

#include <netinet/in.h>
#include <poll.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>
#include <sstream>

#include "cli/interruption.h"
#include "cli/terminal.h"
#include "cli/work/process.h"

namespace tuplegrid::cli {
namespace {

constexpr int milliseconds_between_knocks = 10;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path_.data()) == nullptr) fail_with_errno("make a temporary folder (see TMPDIR)");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "tuplegrid-trial-XXXXXX";
};

/// etcd can't pick a port itself: its gateway would look for it on port 0. This holds one for it.
class ReservedPort {
 public:
  ReservedPort() {
    const int yes = 1;
    setsockopt(holder_.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    socklen_t size = sizeof address_;
    if (bind(holder_.get(), name(), size) != 0 || getsockname(holder_.get(), name(), &size) != 0) {
      fail_with_errno("find a port for etcd");
    }
  }

  std::string url() const { return fmt::format("http://127.0.0.1:{}", ntohs(address_.sin_port)); }
  bool is_served() { return connect(open_socket().get(), name(), sizeof address_) == 0; }

 private:
  static Descriptor open_socket() {
    return {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket"};
  }
  sockaddr* name() { return reinterpret_cast<sockaddr*>(&address_); }

  Descriptor holder_ = open_socket();
  sockaddr_in address_{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

Descriptor open_file(const std::string& path) {
  return {open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "open " + path};
}

Program find_etcd(const std::string& url, const std::string& data) {
  try {
    return Program::find({"etcd", "--data-dir", data, "--listen-client-urls", url,
                          "--advertise-client-urls", url, "--listen-peer-urls",
                          "http://127.0.0.1:0", "--heartbeat-interval", "10", "--election-timeout",
                          "100"});
  } catch (const std::runtime_error& error) {
    fail("{}. Install etcd, or run `./dev cluster` in Tuplegrid's sources", error.what());
  }
}

class TrialEtcd {
 public:
  TrialEtcd(const TemporaryFolder& folder, Guard::Place& place)
      : log_(folder / "etcd.log"),
        program_(find_etcd(url(), folder / "etcd")),
        process_(program_, {}, {STDIN_FILENO, log_file_.get(), log_file_.get()}, place) {
    const Descriptor ending = process_.watch();
    for (pollfd ended{ending.get(), POLLIN, 0}; !port_.is_served();) {
      if (poll(&ended, 1, milliseconds_between_knocks) <= 0) continue;
      process_.end();
      fail("etcd ended at once:\n{}", (std::ostringstream() << std::ifstream(log_).rdbuf()).str());
    }
  }

  std::string url() const { return port_.url(); }

 private:
  ReservedPort port_;
  std::string log_;
  Descriptor log_file_ = open_file(log_);
  Program program_;
  Process process_;
};

class TrialMember {
 public:
  TrialMember(const std::string& etcd, const std::string& listen, const std::string& data,
              Guard::Place& place)
      : program_(Program::find({std::filesystem::read_symlink("/proc/self/exe"), "serve", "--etcd",
                                etcd, "--listen", listen, "--data", data})),
        process_(program_, {}, {STDIN_FILENO, output_.writing.get(), STDERR_FILENO}, place) {
    output_.writing.close();
    // It prints "ready on ADDRESS" and "console on URL" with one write.
    char lines[512] = {};
    if (read(output_.reading.get(), lines, sizeof lines - 1) <= 0) fail("a member didn't start");
    std::string word;
    std::istringstream(lines) >> word >> word >> address >> word >> word >> console;
  }

  std::string address;
  std::string console;

 private:
  Pipe output_ = Pipe::open();
  Program program_;
  Process process_;
};

}  // namespace

void run_trial_cluster(std::size_t members, const std::string& first_address) {
  // If our parent left this ignored, a process's number could go to another before we end it.
  std::signal(SIGCHLD, SIG_DFL);
  const Guard guard(members + 1);
  std::atomic_flag ending;
  const auto end = [&ending] {
    ending.test_and_set();
    ending.notify_one();
  };
  const Interruption interruption(end, Interruption::Causes::signals);
  const TemporaryFolder folder;
  const TrialEtcd etcd(folder, guard.places()[members]);
  write_output(fmt::format("etcd on {}\n", etcd.url()));

  std::list<TrialMember> started;
  std::vector<std::string_view> addresses;
  for (Guard::Place& place : guard.places().first(members)) {
    if (ending.test()) return;
    const TrialMember& member =
        started.emplace_back(etcd.url(), started.empty() ? first_address : "127.0.0.1:0",
                             folder / fmt::format("member-{}", started.size() + 1), place);
    addresses.push_back(member.address);
    write_output(fmt::format("member on {} (process {}), console on {}\n", member.address,
                             place.group.load(), member.console));
  }
  write_output(fmt::format("ready on {}\n", fmt::join(addresses, ",")));
  say("Kill a member's process to see a failover. Ctrl-C ends them all, and removes their data.");
  ending.wait(false);
  // All are stopped before any ends, or the others would report its going.
  for (const Guard::Place& place : guard.places()) kill(place.group, SIGSTOP);
}

}  // namespace tuplegrid::cli
