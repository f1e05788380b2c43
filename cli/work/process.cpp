#include "cli/work/process.h"

#include <absl/strings/str_split.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>

namespace tuplegrid::cli {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<char*> environment_with(const std::vector<std::string>& variables) {
  std::vector<char*> all;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view whole = *inherited;
    const auto replaces_it = [name = whole.substr(0, whole.find('=') + 1)](std::string_view own) {
      return own.starts_with(name);
    };
    if (std::ranges::none_of(variables, replaces_it)) all.push_back(*inherited);
  }
  std::ranges::copy(pointers_to(variables), std::back_inserter(all));
  return all;
}

struct Launch {
  const char* file;
  std::vector<char*> words;
  std::vector<char*> environment;
  Process::Streams streams;
  Guard::Place& place;
};

// This runs in the worker's memory while its other threads do, and so makes only system calls.
[[noreturn]] void become_program(const Launch& launch) {
  // The guard can't miss this: it waits for the descriptors that are closed only below.
  launch.place.group = setsid();
  // In case the guard is killed along with the worker.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_DFL);
  for (int number = 0; const int stream : launch.streams) dup2(stream, number++);
  closefrom(STDERR_FILENO + 1);
  execve(launch.file, launch.words.data(), launch.environment.data());
  launch.place.start_error = errno;
  _exit(127);
}

// posix_spawn is as quick, but the worker could die between the start and the guard's hearing of
// it.
[[gnu::noinline]] pid_t start(const Launch& launch) {
  const pid_t id = vfork();
  if (id == 0) become_program(launch);
  return id;
}

}  // namespace

Program Program::find(std::vector<std::string> words) {
  const std::string name = words[0];
  if (name.contains('/')) {
    if (access(name.c_str(), X_OK) != 0) fail_with_errno("run " + excerpt(name));
    return {name, std::move(words)};
  }
  const char* const path = std::getenv("PATH");
  for (const absl::string_view folder : absl::StrSplit(path ? path : "/usr/bin:/bin", ':')) {
    const auto file = std::filesystem::path(std::string(folder)) / name;
    if (access(file.c_str(), X_OK) == 0 && is_regular_file(file)) return {file, std::move(words)};
  }
  fail("cannot run {}: there is no such program in $PATH", excerpt(name));
}

Process::Process(const Program& program, const std::vector<std::string>& variables, Streams streams,
                 Guard::Place& place)
    : program_(program),
      place_(place),
      id_(start({program.file.c_str(), pointers_to(program.words), environment_with(variables),
                 streams, place})) {
  if (id_ < 0) fail_with_errno("run " + excerpt(program.file));
}

Process::~Process() {
  if (id_ != 0) reap();
}

Descriptor Process::watch() const {
  return {static_cast<int>(syscall(SYS_pidfd_open, id_, 0)), "watch a command"};
}

int Process::end() {
  const int status = reap();
  errno = place_.start_error.exchange(0);
  if (errno == ENOEXEC)
    fail("cannot run {}: it is no program, and has no #! line", excerpt(program_.file));
  if (errno != 0) fail_with_errno("run " + excerpt(program_.file));
  return status;
}

int Process::reap() {
  // Until the leader is reaped, the group's number can't become another's.
  killpg(id_, SIGKILL);
  place_.group = 0;
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
  id_ = 0;
  return status;
}

}  // namespace tuplegrid::cli
