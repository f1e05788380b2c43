#pragma once

#include <string>
#include <vector>

#include "net/http/exchange.h"

namespace tuplegrid::http {

/// The one place that decides who may ask. Every request passes it before anything else is read.
///
/// The grid is on loopback, so the stranger to keep out is a web page in the user's own browser.
/// The browser names that page in Origin, or in Host if the page has pointed its name at loopback.
class Admission {
 public:
  /// Pages from these origins are let in, besides the console. Throws `invalid_argument`.
  explicit Admission(std::vector<std::string> origins);

  /// Throws a Refusal, or adds the headers that tell a browser what the page may do.
  void admit(Exchange& exchange) const;

 private:
  std::vector<std::string> origins_;
};

}  // namespace tuplegrid::http
