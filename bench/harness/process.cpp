#include "bench/harness/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "bench/harness/measure.h"

namespace tuplegrid::bench {
namespace {

std::vector<int> allowed_cores() {
  cpu_set_t allowed;
  checked(sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  require(cores.size() >= 2, "the benchmarks need two cores");
  return cores;
}

cpu_set_t set_of(Cores cores) {
  static const std::vector<int> allowed = allowed_cores();
  cpu_set_t set{};
  if (cores != Cores::server) CPU_SET(allowed.front(), &set);
  if (cores != Cores::client) CPU_SET(allowed.back(), &set);
  return set;
}

}  // namespace

void run_on(Cores cores) {
  const cpu_set_t set = set_of(cores);
  checked(sched_setaffinity(0, sizeof set, &set), "sched_setaffinity");
}

long checked(long result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::vector<std::filesystem::path> find_programs(std::string_view name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  std::vector<std::filesystem::path> programs;
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path program = std::filesystem::path(folder) / name;
    if (access(program.c_str(), X_OK) == 0) programs.push_back(absolute(program));
  }
  return programs;
}

Process::Process(std::vector<std::string> arguments, Cores cores) : program_(arguments.front()) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    pointers[index] = arguments[index].data();
  }
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  checked(pipe2(input.data(), O_CLOEXEC), "pipe");
  checked(pipe2(output.data(), O_CLOEXEC), "pipe");
  const cpu_set_t core = set_of(cores);

  id_ = static_cast<pid_t>(checked(fork(), "fork"));
  if (id_ == 0) {
    // So that an interrupted benchmark leaves no server behind.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input[0], STDIN_FILENO);
    dup2(output[1], STDOUT_FILENO);
    dup2(output[1], STDERR_FILENO);
    if (sched_setaffinity(0, sizeof core, &core) == 0 && chdir(folder_.path().c_str()) == 0) {
      execv(pointers.front(), pointers.data());
    }
    _exit(127);
  }
  close(input[0]);
  close(output[1]);
  input_ = fdopen(input[1], "w");
  output_ = fdopen(output[0], "r");
}

Process::~Process() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
  std::fclose(input_);
  std::fclose(output_);
}

std::size_t Process::resident_bytes() const {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id_)) >> mapped_pages >> resident_pages;
  require(resident_pages > 0, program_ + " has ended");
  return resident_pages * static_cast<std::size_t>(getpagesize());
}

void Process::write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), input_); }

std::string Process::read_after(std::string_view marker) {
  flush();
  std::array<char, 1024> buffer{};
  std::string skipped;
  while (std::fgets(buffer.data(), buffer.size(), output_) != nullptr) {
    std::string_view line(buffer.data());
    skipped += line;
    if (line.ends_with('\n')) line.remove_suffix(1);
    if (const std::size_t place = line.find(marker); place != std::string_view::npos) {
      return std::string(line.substr(place + marker.size()));
    }
  }
  throw std::runtime_error(
      fmt::format("{} ended before it printed \"{}\"\n{}", program_, marker, skipped));
}

}  // namespace tuplegrid::bench
