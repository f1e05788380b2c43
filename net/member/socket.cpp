#include "net/member/socket.h"

#include <fcntl.h>
#include <fmt/format.h>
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
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return is_ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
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
    socket.set_option(tcp::no_delay(true));
    socket.native_non_blocking(true);
    // A child process that kept it open would hide this one's death from the server.
    fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
    return Socket(socket.release());
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::unavailable, fmt::format("no server answers at {}: {}",
                                                    address.to_string(), error.code().message()));
  }
}

}  // namespace tuplegrid::net
