#include "net/http/logins.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include "net/http/admission.h"
#include "net/http/input.h"
#include "net/http/token.h"

namespace tuplegrid::http {
namespace {

constexpr std::chrono::hours login_lifetime(12);
constexpr std::size_t max_logins_each = 100;

[[noreturn]] void refuse_login(const std::string& why) {
  throw Error(ErrorCode::unauthenticated, why);
}

Credentials read_basic(const Request& request) {
  const std::string header(request.header("authorization").value_or(""));
  constexpr char scheme[] = "Basic ";
  std::string pair;
  if (!absl::StartsWithIgnoreCase(header, scheme) ||
      !absl::Base64Unescape(header.substr(sizeof scheme - 1), &pair) || !pair.contains(':')) {
    refuse_login("give a user and its secret by Basic authentication, as curl --user does");
  }
  const std::size_t colon = pair.find(':');
  return {pair.substr(0, colon), pair.substr(colon + 1)};
}

}  // namespace

Logins::Logins(const Server& server, std::string_view url)
    : server_(server), cookie_name_(fmt::format("__Host-tuplegrid-{}", split(url, ':').back())) {}

Credentials Logins::identify(const Request& request) const {
  const std::string token = token_in(request);
  Credentials credentials;
  if (token.empty() || request.header("authorization")) {
    credentials = read_basic(request);
  } else {
    const auto ticket = by_token_.find(token);
    if (ticket == by_token_.end() || ticket->second.end < Clock::now()) {
      refuse_login("the login has ended");
    }
    credentials = ticket->second.credentials;
  }
  server_.authenticate(credentials);
  return credentials;
}

// It takes the secret, or else a cookie could renew itself for ever.
void Logins::log_in(Exchange& exchange) {
  const Credentials credentials = read_basic(exchange.request);
  std::deque<std::string>& tokens = tokens_by_user_[server_.authenticate(credentials).name];
  if (tokens.size() == max_logins_each) {
    by_token_.erase(tokens.front());
    tokens.pop_front();
  }
  by_token_.emplace(tokens.emplace_back(random_token()),
                    Ticket{credentials, Clock::now() + login_lifetime});
  set_cookie(exchange, tokens.back(), login_lifetime);
}

void Logins::log_out(Exchange& exchange) {
  by_token_.erase(token_in(exchange.request));
  set_cookie(exchange, "", {});
}

// A page that --http-origin lets in must bring credentials, and can't borrow the console's.
std::string Logins::token_in(const Request& request) const {
  if (is_from_elsewhere(request, "https")) return {};
  for (std::string_view cookie : split(request.header("cookie").value_or(""), ';')) {
    if (cookie.starts_with(' ')) cookie.remove_prefix(1);
    if (cookie.starts_with(cookie_name_ + '=')) {
      return std::string(cookie.substr(cookie_name_.size() + 1));
    }
  }
  return {};
}

void Logins::set_cookie(Exchange& exchange, std::string_view token,
                        std::chrono::seconds lifetime) const {
  exchange.headers["Set-Cookie"] =
      fmt::format("{}={}; Max-Age={}; Path=/; Secure; HttpOnly; SameSite=Strict", cookie_name_,
                  token, lifetime.count());
}

}  // namespace tuplegrid::http
