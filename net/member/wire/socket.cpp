#include "net/member/wire/socket.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <charconv>

namespace tuplegrid::net {

Address Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  Address address{std::string(host)};
  const char* const end = text.data() + text.size();
  if (colon != std::string_view::npos && !host.empty()) {
    const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, address.port);
    if (error == std::errc() && stop == end) return address;
  }
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{:?} is not an address of the form HOST:PORT", text));
}

std::string Address::to_string() const {
  const bool is_ipv6 = host.contains(':');
  return is_ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Error connection_failed(int number) {
  return {ErrorCode::unavailable,
          number == 0 ? "the other end closed it" : std::system_category().message(number)};
}

// If the other end has gone already, the first read will tell.
Socket::Socket(int descriptor) : descriptor_(descriptor) {
  const auto set = [&](int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // A machine that is switched off closes nothing. This finds that out in 90 s.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
  // A child process that kept it open would hide this one's death from the other end.
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

Socket& Socket::operator=(Socket&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(tls_, other.tls_);
  std::swap(offered_, other.offered_);
  return *this;
}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Socket Socket::connect(const Address& address, Duration timeout) {
  using asio::ip::tcp;
  try {
    asio::io_context context(1);
    tcp::socket socket(context);
    std::error_code outcome = asio::error::timed_out;
    asio::async_connect(socket,
                        tcp::resolver(context).resolve(address.host, std::to_string(address.port),
                                                       tcp::resolver::numeric_service),
                        [&](std::error_code error, const tcp::endpoint&) { outcome = error; });
    context.run_for(timeout);
    if (outcome) throw std::system_error(outcome);
    return Socket(socket.release());
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::unavailable, fmt::format("no server answers at {}: {}",
                                                    address.to_string(), error.code().message()));
  }
}

void Socket::begin_tls(const TlsContext& context, const std::string& host) {
  if (context) tls_ = std::make_unique<Tls>(context, host);
}

bool Socket::send(FrameWriter& writer) {
  for (std::string_view bytes; !(bytes = tls_ ? tls_->unsent(writer) : writer.unsent()).empty();) {
    const ssize_t count =
        ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0) return errno == EAGAIN ? false : throw connection_failed(errno);
    tls_ ? tls_->mark_sent(count) : writer.mark_sent(count);
  }
  return true;
}

bool Socket::receive(FrameReader& reader) {
  const std::span<char> room = reader.room();
  const ssize_t count = recv(descriptor_, room.data(), room.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return false;
  if (count <= 0) throw connection_failed(count == 0 ? 0 : errno);
  accept(room.first(count), reader);
  return true;
}

void Socket::accept(std::span<const char> bytes, FrameReader& reader) {
  if (offered_ && Tls::begins_with(bytes[0])) tls_ = std::make_unique<Tls>(offered_);
  offered_.reset();
  tls_ ? tls_->receive({bytes.data(), bytes.size()}, reader) : reader.mark_received(bytes.size());
}

}  // namespace tuplegrid::net
