// A supervisor: putting a task starts a program, and taking it stops that program. A task only
// names one of the commands that the supervisor was given, so whoever can write to the space can
// run nothing else, and the server runs nothing at all.

#include <sys/prctl.h>
#include <sys/wait.h>
#include <tuplegrid/patterns/domain.h>
#include <tuplegrid/tuplegrid.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <set>

using namespace tuplegrid;
using namespace tuplegrid::patterns;
using Command = std::vector<std::string>;

/// Runs until this object ends, or the thread that made it.
class Process {
 public:
  explicit Process(Command command) {
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    id_ = fork();
    if (id_ < 0) throw std::system_error(errno, std::system_category(), "fork");
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execv(arguments[0], arguments.data());
    _exit(127);
  }
  Process(const Process&) = delete;
  ~Process() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

 private:
  pid_t id_;
};

/// Keeps a process for each key of the domain `tasks`, and says what it did in `reports`.
class Supervisor {
 public:
  Supervisor(const Grid& grid, std::map<std::string, Command> programs)
      : programs_(std::move(programs)),
        reports_(grid, "reports"),
        listener_(Domain(grid, "tasks").watch([this](const auto& change) { follow(change); })) {}

 private:
  void follow(const DomainChange& change) {
    switch (change.kind) {
      case EventKind::initial:
      case EventKind::put:
        return start(change.key, to_text(change.value));
      case EventKind::reset:
        // The tasks come again. Those that are missing by `synced` were taken meanwhile.
        for (const auto& [task, running] : running_) unconfirmed_.insert(task);
        return;
      case EventKind::synced:
        for (const std::string& task : std::exchange(unconfirmed_, {})) stop(task);
        return;
      case EventKind::stale:
        return;
      default:
        return stop(change.key);
    }
  }

  void start(const std::string& task, const std::string& program) {
    unconfirmed_.erase(task);
    if (running_.contains(task) && running_.at(task).program == program) return;
    running_.erase(task);
    if (!programs_.contains(program)) return reports_.set(task, "refused");
    running_.try_emplace(task, program, programs_.at(program));
    reports_.set(task, "started");
  }

  void stop(const std::string& task) {
    if (running_.erase(task) > 0) reports_.set(task, "stopped");
  }

  struct Running {
    Running(std::string name, const Command& command)
        : program(std::move(name)), process(command) {}
    std::string program;
    Process process;
  };

  std::map<std::string, Command> programs_;
  std::map<std::string, Running> running_;
  std::set<std::string> unconfirmed_;
  Domain reports_;
  Listener listener_;
};

int main() {
  auto grid = Grid::in_memory();
  const Supervisor supervisor(grid, {{"sleeper", {"/bin/sleep", "600"}}});

  const Domain tasks(grid, "tasks");
  const Domain reports(grid, "reports");
  const auto print_report = [&](const char* task) {
    const Value report = reports.get(task, forever).value();
    reports.remove(task);
    fmt::print("{}: {}\n", task, to_text(report));
  };
  tasks.set("nap", "sleeper");
  print_report("nap");
  tasks.set("other", "/bin/date");
  print_report("other");
  tasks.remove("nap");
  print_report("nap");
}

// Output:
// nap: started
// other: refused
// nap: stopped
