#pragma once

#include <asio/ip/tcp.hpp>

#include "net/member/wire/socket.h"

namespace tuplegrid::net {

/// Throws `invalid_argument` unless it `is_secure` or the address is loopback, and
/// std::system_error if there is no such host.
asio::ip::tcp::endpoint endpoint_to_bind(const Address& address, bool is_secure);

/// An acceptor there that isn't listening yet. Throws the same, also if the port can't be had.
asio::ip::tcp::acceptor bind_to(const Address& address, asio::io_context& context, bool is_secure);

}  // namespace tuplegrid::net
