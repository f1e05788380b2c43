#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "net/http/exchange.h"
#include "tuplegrid/error.h"

namespace tuplegrid::http {

/// Why a request fails, as its client is told: an Error, or one of the few things that are errors
/// only in HTTP.
class Refusal : public std::runtime_error {
 public:
  Refusal(std::uint16_t status, std::string_view code, const std::string& message)
      : std::runtime_error(message), status_(status), code_(code) {}
  explicit Refusal(const Error& error);

  /// For a limit of the gateway's that has been reached: "1000 things".
  static Refusal busy(std::string_view limit);

  /// Of the exception that is being handled.
  static Refusal current();

  /// `{"code":…,"message":…}`, with the `position` of a mistake in a filter.
  std::string json() const;
  Response response(const Request& request) const;

 private:
  std::uint16_t status_;
  std::string_view code_;
};

/// Runs a step of the work on a request, and answers with what it throws.
template <class Step>
void attempt(Exchange& exchange, const Step& step) {
  try {
    step();
  } catch (const std::exception&) {
    exchange.respond(Refusal::current().response(exchange.request));
  }
}

template <class... Parts>
[[noreturn]] void refuse_argument(fmt::format_string<Parts...> format, Parts&&... parts) {
  throw Error(ErrorCode::invalid_argument, fmt::format(format, std::forward<Parts>(parts)...));
}

}  // namespace tuplegrid::http
