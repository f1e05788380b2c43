#pragma once

#include <asio/ssl/context.hpp>
#include <string>

#include "tuplegrid/security.h"

namespace tuplegrid::http {

/// The server's certificate and key, as they were when it started.
class Certificate {
 public:
  /// Throws `invalid_argument`.
  explicit Certificate(const SecurityFolder& folder);

  /// Whether it is for this host name or address.
  bool names(const std::string& host);

  asio::ssl::context& context() { return context_; }

 private:
  asio::ssl::context context_;
};

}  // namespace tuplegrid::http
