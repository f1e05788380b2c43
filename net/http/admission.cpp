#include "net/http/admission.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include <algorithm>

#include "net/http/certificate.h"
#include "net/http/refusal.h"

namespace tuplegrid::http {
namespace {

// The port may be any, since a tunnel may lead here from another.
std::string name_in(std::string_view host) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return absl::AsciiStrToLower(std::string(host));
}

bool is_loopback(const std::string& name) {
  in_addr address{};
  return name == "localhost" || name == "::1" ||
         (name.starts_with("127.") && inet_pton(AF_INET, name.c_str(), &address) == 1);
}

// A browser sends no Origin for an image or a script, but does say that another site wants it.
bool is_embedded_elsewhere(const Request& request) {
  const std::string_view site = request.header("sec-fetch-site").value_or("none");
  const bool is_link_to_console = request.path == "/" && request.method == "GET";
  return site != "none" && site != "same-origin" && !is_link_to_console;
}

[[noreturn]] void forbid(const std::string& why) { throw Refusal(403, "forbidden", why); }

}  // namespace

bool is_from_elsewhere(const Request& request, std::string_view scheme) {
  const auto origin = request.header("origin");
  if (!origin) return is_embedded_elsewhere(request);
  return *origin != fmt::format("{}://{}", scheme, request.header("host").value_or(""));
}

Admission::Admission(std::vector<std::string> origins, Certificate* certificate)
    : origins_(std::move(origins)), certificate_(certificate) {
  for (const std::string& origin : origins_) {
    const bool has_scheme = origin.starts_with("http://") || origin.starts_with("https://");
    if (has_scheme && std::ranges::count(origin, '/') == 2 && !origin.ends_with('/')) continue;
    refuse_argument("{:?} is not an origin such as http://localhost:3000", origin);
  }
}

void Admission::admit(Exchange& exchange) const {
  const Request& request = exchange.request;
  exchange.headers = {{"Cache-Control", "no-store"},
                      {"Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"},
                      {"X-Content-Type-Options", "nosniff"}};
  check_host(request.header("host").value_or(""));

  const auto origin = request.header("origin");
  if (origin && std::ranges::find(origins_, *origin) != origins_.end()) {
    exchange.headers.insert(
        {{"Access-Control-Allow-Origin", std::string(*origin)},
         {"Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE"},
         {"Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID"}});
  } else if (is_from_elsewhere(request, certificate_ != nullptr ? "https" : "http")) {
    forbid("a page from another origin is let in only if serve --http-origin names it");
  }
}

void Admission::check_host(std::string_view header) const {
  const std::string name = name_in(header);
  if (certificate_ != nullptr) {
    if (!certificate_->names(name)) forbid("the Host header must have a name in the certificate");
  } else if (!is_loopback(name)) {
    forbid("the Host header must name localhost or a loopback address");
  }
}

}  // namespace tuplegrid::http
