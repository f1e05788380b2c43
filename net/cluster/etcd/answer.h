#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "net/cluster/etcd/http_client.h"
#include "net/cluster/registry.h"

namespace tuplegrid::net::etcd {

/// What came of one request to one of etcd's members.
struct Answer {
  enum class Kind : std::uint8_t {
    success,
    not_found,    ///< A lease that has ended.
    needs_login,  ///< The token is missing or has expired.
    auth_is_off,  ///< So there is no logging in.
    refused,      ///< Every member would say the same.
    turned_away,  ///< Another member may do better, and this one did nothing.
    undecided,    ///< Another member may do better, but this one may have acted, or may yet.
  };

  Kind kind = Kind::success;
  /// Why it is no success: the rest of a sentence that starts with "etcd at URL".
  std::string cause{};

  // The fields that we read, of all kinds of reply. etcd leaves out those that have these values.
  Registry::Revision revision = 0;
  bool succeeded = false;
  std::uint64_t lease = 0;
  std::uint64_t lease_seconds = 0;
  std::string token{};
  Registry::Records records{};
};

Answer read_answer(const HttpReply& reply, bool is_tls);

/// Whether more may follow this line of a watch. etcd keeps the stream open either way.
bool watch_goes_on(std::string_view line);

}  // namespace tuplegrid::net::etcd
