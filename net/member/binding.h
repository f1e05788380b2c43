#pragma once

#include <asio/ip/tcp.hpp>

#include "net/member/socket.h"

namespace tuplegrid::net {

/// An acceptor that isn't listening yet. Throws `invalid_argument` unless the address is loopback,
/// and std::system_error if it can't be had.
asio::ip::tcp::acceptor bind_to(const Address& address, asio::io_context& context);

}  // namespace tuplegrid::net
