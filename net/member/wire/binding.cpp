#include "net/member/wire/binding.h"

#include <fcntl.h>
#include <fmt/format.h>

namespace tuplegrid::net {

using asio::ip::tcp;

tcp::endpoint endpoint_to_bind(const Address& address, bool is_secure) {
  asio::io_context context(1);
  const tcp::endpoint endpoint =
      *tcp::resolver(context)
           .resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service)
           .begin();
  if (!is_secure && !endpoint.address().is_loopback()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} is not a loopback address, and without TLS and credentials "
                            "anyone who reached it could read and change the data. Make both with "
                            "`tuplegrid secure DIR --host NAME`, and then `serve --security DIR`",
                            address.host));
  }
  return endpoint;
}

tcp::acceptor bind_to(const Address& address, asio::io_context& context, bool is_secure) {
  const tcp::endpoint endpoint = endpoint_to_bind(address, is_secure);
  tcp::acceptor acceptor(context, endpoint.protocol());
  fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  acceptor.bind(endpoint);
  return acceptor;
}

}  // namespace tuplegrid::net
