#include "cli/work/guard.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <memory>

namespace tuplegrid::cli {
namespace {

std::span<Guard::Place> share_places(std::size_t count) {
  void* const memory = mmap(nullptr, count * sizeof(Guard::Place), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_with_errno("share memory with the worker's guard");
  const std::span places(static_cast<Guard::Place*>(memory), count);
  std::ranges::uninitialized_default_construct(places);
  return places;
}

[[noreturn]] void keep_watch(int lifeline, std::span<const Guard::Place> places) {
  // What is sent to the worker's terminal, process group or name must leave the guard standing.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  setsid();
  prctl(PR_SET_NAME, "job-guard");

  dup2(lifeline, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) != 0;) continue;
  for (const Guard::Place& place : places) {
    if (const pid_t group = place.group) killpg(group, SIGKILL);
  }
  _exit(0);
}

}  // namespace

Guard::Guard(std::size_t places) : Guard(places, Pipe::open()) {}

Guard::Guard(std::size_t places, Pipe lifeline)
    : places_(share_places(places)), lifeline_(std::move(lifeline.writing)), process_(fork()) {
  if (process_ < 0) fail_with_errno("start the worker's guard");
  if (process_ == 0) keep_watch(lifeline.reading.get(), places_);
}

Guard::~Guard() {
  lifeline_.close();
  waitpid(process_, nullptr, 0);
  munmap(places_.data(), places_.size_bytes());
}

}  // namespace tuplegrid::cli
