#pragma once

#include <openssl/err.h>

#include <memory>
#include <string>
#include <system_error>

namespace tuplegrid::net {

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};

/// Owns what OpenSSL made.
template <class T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

/// Why OpenSSL's last call on this thread failed. It is forgotten, or later calls would seem to
/// fail.
inline std::string openssl_trouble() {
  const auto code = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::system_category().message(ERR_GET_REASON(code));
  const char* const reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

}  // namespace tuplegrid::net
