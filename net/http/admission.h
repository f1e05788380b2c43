#pragma once

#include <string>
#include <vector>

#include "net/http/exchange.h"

namespace tuplegrid::http {

class Certificate;

/// Whether a browser sent it for a page that isn't the gateway's own.
bool is_from_elsewhere(const Request& request, std::string_view scheme);

/// Keeps out web pages in the user's own browser, which could reach a grid that their author can't.
/// Every request passes it before anything else is read.
///
/// The browser names such a page in Origin, or in Host if the page has pointed its name at us.
class Admission {
 public:
  /// Pages from these origins are let in, besides the console. Throws `invalid_argument`.
  Admission(std::vector<std::string> origins, Certificate* certificate);

  /// Throws a Refusal, or adds the headers that tell a browser what the page may do.
  void admit(Exchange& exchange) const;

 private:
  void check_host(std::string_view header) const;

  std::vector<std::string> origins_;
  Certificate* certificate_;
};

}  // namespace tuplegrid::http
