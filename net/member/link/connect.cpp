// Which link an address gets: a member of a cluster answers a single server's hello with `moved`.

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "net/client/client.h"
#include "net/member/link/cluster_link.h"
#include "net/member/link/remote_link.h"

namespace tuplegrid {

Grid Grid::connect(std::string_view addresses, const GridOptions& options) {
  std::vector<net::Address> candidates;
  for (const absl::string_view text :
       absl::StrSplit(absl::string_view(addresses.data(), addresses.size()), ',')) {
    candidates.push_back(net::Address::parse({text.data(), text.size()}));
  }
  const net::Pass pass(options.credentials);
  std::vector<std::string> refusals;
  ErrorCode code = ErrorCode::unavailable;
  for (const net::Address& address : candidates) {
    try {
      return Grid(std::make_shared<net::Client>(
          std::make_unique<net::RemoteLink>(address, pass, options), options));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::invalid_argument) throw;
      if (error.code() == ErrorCode::moved) {
        std::vector<std::string> members{address.to_string()};
        for (const net::Address& other : candidates) {
          if (&other != &address) members.push_back(other.to_string());
        }
        return net::open_cluster({.addresses = members, .pass = pass}, options);
      }
      if (error.code() == ErrorCode::unauthenticated || error.code() == ErrorCode::too_large)
        code = error.code();
      refusals.emplace_back(error.what());
    }
  }
  throw Error(code, fmt::format("{}", fmt::join(refusals, "; ")));
}

}  // namespace tuplegrid
