#include "tests/patterns/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>

namespace tuplegrid::test {
namespace {

constexpr const char* role_flag = "--role";

std::vector<const Role*>& roles() {
  static std::vector<const Role*> all;
  return all;
}

}  // namespace

std::vector<DeploymentTraits> deployments_with_an_address() {
  std::vector<DeploymentTraits> chosen = served_deployments();
  chosen.push_back(deployments.at(static_cast<std::size_t>(DeploymentKind::clustered)));
  return chosen;
}

Role::Role(Work work, Duration session_timeout)
    : work_(std::move(work)), session_timeout_(session_timeout), number_(roles().size()) {
  roles().push_back(this);
}

int Role::play(std::size_t number, const std::string& address, const std::string& argument) {
  const Role& role = *roles().at(number);
  try {
    role.work_(Grid::connect(address, {.session_timeout = role.session_timeout_, .poll = no_wait}),
               argument);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    fmt::print(stderr, "a child failed: {}\n", error.what());
    return EXIT_FAILURE;
  }
}

void say_ready() {
  std::putchar('\n');
  std::fflush(stdout);
}

void hold_until_killed() {
  say_ready();
  while (true) pause();
}

Child::Child(const Deployment& deployment, const Role& role, const std::string& argument) {
  const std::string number = std::to_string(role.number());
  const std::string address = deployment.address();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || (id_ = fork()) < 0) {
    throw std::system_error(errno, std::system_category(), "starting a child");
  }
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    execl("/proc/self/exe", "patterns_test", role_flag, number.c_str(), address.c_str(),
          argument.c_str(), nullptr);
    _exit(EXIT_FAILURE);
  }
  close(ends[1]);
  output_ = ends[0];
}

Child::~Child() {
  kill();
  close(output_);
}

void Child::await_ready() const {
  char byte = 0;
  if (read(output_, &byte, 1) != 1) throw std::runtime_error("a child ended before it was ready");
}

void Child::join() {
  int status = -1;
  waitpid(std::exchange(id_, 0), &status, 0);
  if (status != 0) throw std::runtime_error("a child failed");
}

void Child::kill() {
  if (id_ == 0) return;
  ::kill(id_, SIGKILL);
  waitpid(std::exchange(id_, 0), nullptr, 0);
}

void in_processes(const Deployment& deployment, const Role& role, int count) {
  std::list<Child> children;
  for (int number = 0; number < count; ++number) {
    children.emplace_back(deployment, role, std::to_string(number));
  }
  for (Child& child : children) child.join();
}

}  // namespace tuplegrid::test

int main(int count, char** arguments) {
  if (count == 5 && arguments[1] == std::string_view(tuplegrid::test::role_flag)) {
    return tuplegrid::test::Role::play(std::stoul(arguments[2]), arguments[3], arguments[4]);
  }
  testing::InitGoogleTest(&count, arguments);
  return RUN_ALL_TESTS();
}
