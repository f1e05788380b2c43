#include "tests/contract/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace tuplegrid::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

int open_socket() { return checked(::socket(AF_INET, SOCK_STREAM, 0), "socket"); }

sockaddr_in loopback(int port) {
  return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

}  // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  const int on = 1;
  ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Socket::~Socket() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Socket Socket::on_free_port() {
  Socket socket(open_socket());
  sockaddr_in local = loopback(0);
  checked(::bind(socket.descriptor_, generic(local), sizeof local), "bind");
  return socket;
}

Socket Socket::connected_to(std::string_view address) {
  Socket socket(open_socket());
  sockaddr_in remote = loopback(std::stoi(std::string(address.substr(address.rfind(':') + 1))));
  checked(::connect(socket.descriptor_, generic(remote), sizeof remote), "connect");
  return socket;
}

std::uint16_t Socket::port() const {
  sockaddr_in local{};
  socklen_t size = sizeof local;
  checked(::getsockname(descriptor_, generic(local), &size), "getsockname");
  return ntohs(local.sin_port);
}

std::string Socket::address() const { return "127.0.0.1:" + std::to_string(port()); }

void Socket::listen() const { checked(::listen(descriptor_, SOMAXCONN), "listen"); }

std::optional<Socket> Socket::accept() const {
  const int accepted = ::accept(descriptor_, nullptr, nullptr);
  if (accepted < 0) return std::nullopt;
  return Socket(accepted);
}

void Socket::send(std::string_view bytes) const {
  ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string Socket::receive() const {
  std::array<char, 1 << 16> bytes;
  const ssize_t size = ::recv(descriptor_, bytes.data(), bytes.size(), 0);
  return size > 0 ? std::string(bytes.data(), size) : std::string();
}

void Socket::stop_sending() const { ::shutdown(descriptor_, SHUT_WR); }

void Socket::shut() const { ::shutdown(descriptor_, SHUT_RDWR); }

}  // namespace tuplegrid::test
