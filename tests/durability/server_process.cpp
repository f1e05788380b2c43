#include "tests/durability/server_process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace tuplegrid::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::system_category(), call);
  return result;
}

}  // namespace

// A socket that never listens refuses connections, and lets a server bind beside it.
ReservedPort::ReservedPort()
    : socket_(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  checked(bind(socket_, reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  const int on = 1;
  checked(setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  address_ = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
}

ReservedPort::~ReservedPort() { close(socket_); }

ServerProcess::ServerProcess(const ReservedPort& port, const fs::path& folder, std::size_t threads)
    : address_(port.address()) {
  const std::string count = std::to_string(threads);
  id_ = checked(fork(), "fork");
  if (id_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  execl(TUPLEGRID_PROGRAM, "tuplegrid", "serve", "--listen", address_.c_str(), "--data",
        folder.c_str(), "--threads", count.c_str(), "--poll", "0s", nullptr);
  _exit(EXIT_FAILURE);
}

Grid ServerProcess::connect(const GridOptions& options) {
  std::optional<Grid> grid;
  const auto answers = [&] {
    if (waitpid(id_, nullptr, WNOHANG) != 0) {
      id_ = 0;
      throw std::runtime_error("the server has ended");
    }
    try {
      grid = Grid::connect(address_, options);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable) throw;
    }
    return grid.has_value();
  };
  if (!eventually(answers)) throw std::runtime_error("the server's port never opened");
  return std::move(*grid);
}

void ServerProcess::kill() {
  if (id_ == 0) return;
  ::kill(id_, SIGKILL);
  waitpid(std::exchange(id_, 0), nullptr, 0);
}

}  // namespace tuplegrid::test
