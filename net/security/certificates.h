#pragma once

#include <string>
#include <vector>

namespace tuplegrid::net {

/// In PEM.
struct KeyPair {
  std::string certificate;
  std::string key;
};

/// These throw `invalid_argument`.
KeyPair make_authority();
KeyPair make_certificate(const KeyPair& authority, const std::vector<std::string>& hosts);

}  // namespace tuplegrid::net
