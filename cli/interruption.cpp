#include "cli/interruption.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

namespace tuplegrid::cli {
namespace {

std::atomic<int> alarm_descriptor = -1;

void raise_alarm(int /*signal*/) { eventfd_write(alarm_descriptor, 1); }

void handle_signals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

}  // namespace

Interruption::Interruption(std::function<void()> stop, Causes causes)
    : alarm_(eventfd(0, EFD_CLOEXEC), "wait for signals"), causes_(causes) {
  alarm_descriptor = alarm_.get();
  handle_signals(raise_alarm);
  waiter_ = std::jthread([this, stop = std::move(stop)](const std::stop_token& ended) {
    wait(-1);
    if (!ended.stop_requested()) stop();
  });
}

Interruption::~Interruption() {
  handle_signals(SIG_DFL);
  waiter_.request_stop();
  raise_alarm(0);
}

bool Interruption::happened() const { return wait(0); }

bool Interruption::wait(int milliseconds) const {
  // Asked for no event, poll still reports a pipe that has no reader.
  pollfd watched[] = {{alarm_.get(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}};
  return TEMP_FAILURE_RETRY(poll(watched, causes_ == Causes::signals ? 1 : 2, milliseconds)) != 0;
}

}  // namespace tuplegrid::cli
