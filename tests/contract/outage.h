#pragma once

#include "tests/contract/contract.h"
#include "tests/contract/relay.h"

namespace tuplegrid::test {

/// Short enough to be sat out, and long enough that a busy machine doesn't end a healthy session.
inline constexpr Duration short_session = 400ms;

/// A client that reaches its server through a relay of its own.
struct RelayedClient {
  explicit RelayedClient(const std::string& server_address, Duration session_timeout = patience)
      : relay(server_address),
        grid(Grid::connect(relay.address(),
                           {.session_timeout = session_timeout,
                            .on_session_lost = [lost = lost_sessions] { lost(true); }})) {
    // This makes the connections that blocking calls use, so that a fault meets no handshake.
    items.count();
  }

  Relay relay;
  Mailbox<bool> lost_sessions;
  Grid grid;
  Space items = grid.space("items");
};

}  // namespace tuplegrid::test
