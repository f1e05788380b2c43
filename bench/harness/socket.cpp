#include "bench/harness/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "bench/harness/process.h"

namespace tuplegrid::bench {
namespace {

int open_socket() {
  const auto opened =
      static_cast<int>(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  const int on = 1;
  checked(setsockopt(opened, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  return opened;
}

sockaddr_in loopback(std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

}  // namespace

std::uint16_t free_port() {
  const int probe = open_socket();
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  checked(bind(probe, reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  close(probe);
  return ntohs(address.sin_port);
}

Echo::Echo() {
  const int listener = open_socket();
  const sockaddr_in address = loopback(port_);
  checked(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  checked(listen(listener, 1), "listen");
  thread_ = std::jthread([listener] {
    run_on(Cores::server);
    const int client = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    std::array<char, 4096> bytes{};
    for (long count = -1; count != 0;) {
      count = recv(client, bytes.data(), bytes.size(), 0);
      if (count > 0) send(client, bytes.data(), count, MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN) break;
    }
    close(client);
    close(listener);
  });
}

Socket::Socket(Endpoint endpoint, Waiting waiting)
    : descriptor_(open_socket()), tls_(nullptr, SSL_free), input_(1 << 16) {
  const sockaddr_in address = loopback(endpoint.port);
  checked(connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "connect");
  if (endpoint.has_tls) start_tls();
  if (waiting == Waiting::poll) checked(fcntl(descriptor_, F_SETFL, O_NONBLOCK), "fcntl");
}

Socket::~Socket() { close(descriptor_); }

void Socket::send() {
  for (std::string_view rest = output_; !rest.empty();) {
    rest.remove_prefix(moved(tls_
                                 ? SSL_write(tls_.get(), rest.data(), static_cast<int>(rest.size()))
                                 : ::send(descriptor_, rest.data(), rest.size(), 0)));
  }
  output_.clear();
}

std::string_view Socket::read_line() {
  std::size_t size = 0;
  while ((size = unread_.find(line_end)) == std::string_view::npos) receive();
  return read(size + line_end.size()).substr(0, size);
}

std::string_view Socket::read(std::size_t size) {
  while (unread_.size() < size) receive();
  const std::string_view bytes = unread_.substr(0, size);
  unread_.remove_prefix(size);
  return bytes;
}

// The server is one that the benchmark started, so its certificate goes unchecked.
void Socket::start_tls() {
  static SSL_CTX* const context = SSL_CTX_new(TLS_client_method());
  tls_.reset(SSL_new(context));
  SSL_set_ciphersuites(tls_.get(), "TLS_AES_128_GCM_SHA256");
  SSL_set_read_ahead(tls_.get(), 1);
  SSL_set_fd(tls_.get(), descriptor_);
  require(SSL_connect(tls_.get()) == 1, "the TLS handshake failed");
}

void Socket::receive() {
  const std::size_t kept = unread_.size();
  if (kept > 0 && unread_.data() != input_.data())
    std::memmove(input_.data(), unread_.data(), kept);
  if (kept == input_.size()) input_.resize(2 * kept);
  char* const room = input_.data() + kept;
  const std::size_t size = input_.size() - kept;
  const std::size_t count = moved(tls_ ? SSL_read(tls_.get(), room, static_cast<int>(size))
                                       : recv(descriptor_, room, size, 0));
  unread_ = {input_.data(), kept + count};
}

std::size_t Socket::moved(long result) {
  if (result < 0 && errno == EAGAIN) return 0;
  require(checked(result, "socket") > 0, "the server closed the connection");
  return static_cast<std::size_t>(result);
}

}  // namespace tuplegrid::bench
