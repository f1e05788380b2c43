#include "net/cluster/etcd/answer.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>

namespace tuplegrid::net::etcd {
namespace {

using enum Answer::Kind;
using Json = simdjson::simdjson_result<simdjson::dom::element>;

/// gRPC's status codes.
enum Code : std::uint8_t {
  code_invalid_argument = 3,
  code_not_found = 5,
  code_permission_denied = 7,
  code_resource_exhausted = 8,
  code_unauthenticated = 16,
};

constexpr std::size_t longest_quote = 300;

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool has(const Json& json) { return json.error() == simdjson::SUCCESS; }

template <class T>
T value_of(const Json& json) {
  T value{};
  return json.get(value) == simdjson::SUCCESS ? value : T{};
}

/// Those of 64 bits come as text.
std::uint64_t number_of(const Json& json) {
  const auto text = value_of<std::string_view>(json);
  auto number = value_of<std::uint64_t>(json);
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

bool decode(const Json& json, std::string& bytes) {
  const auto text = value_of<std::string_view>(json);
  return absl::Base64Unescape({text.data(), text.size()}, &bytes);
}

std::string quote(std::string_view text) {
  std::string line(text.substr(0, std::min(text.find('\n'), longest_quote)));
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return line;
}

Answer read_broken_transfer(const HttpReply& reply, bool is_tls) {
  const auto cause = [&]() -> std::string_view {
    if (mentions(reply.detail, "alert") &&
        (mentions(reply.detail, "certificate") || mentions(reply.detail, "unknown ca"))) {
      return "refuses this member's certificate, or wants one";
    }
    switch (reply.result) {
      case CURLE_COULDNT_RESOLVE_HOST:
      case CURLE_COULDNT_CONNECT:
        return "is down or can't be reached";
      case CURLE_OPERATION_TIMEDOUT:
        return "doesn't answer";
      case CURLE_PEER_FAILED_VERIFICATION:
        return "has a certificate that this member doesn't trust";
      case CURLE_SSL_CACERT_BADFILE:
      case CURLE_SSL_CERTPROBLEM:
        return "can't be used with the files given for TLS";
      case CURLE_SSL_CONNECT_ERROR:
        return "fails to set up TLS; it may want http://";
      default:
        return is_tls
                   ? "closed the connection; it may be ending, or refuse this member's certificate"
                   : "closed the connection; it may be ending, or want https://";
    }
  }();
  return {reply.was_sent ? undecided : turned_away,
          fmt::format("{} ({})", cause, quote(reply.detail))};
}

/// What isn't JSON comes from etcd's HTTP server, or from a proxy before it.
Answer read_plain_text(const HttpReply& reply) {
  if (reply.status == 404) {
    return {turned_away,
            "has its JSON gateway off, or is no etcd. An etcd that is started with --config-file "
            "needs `enable-grpc-gateway: true` there"};
  }
  if (mentions(reply.body, "CommonName")) {
    return {refused,
            "refuses a certificate with a Common Name while its authentication is on. Use one "
            "without, and a user and a password"};
  }
  return {reply.status / 100 == 4 ? turned_away : undecided,
          fmt::format("gives a reply that isn't etcd's (HTTP {}: {})", reply.status,
                      quote(reply.body))};
}

Answer read_error(std::uint64_t code, std::string_view message) {
  const auto because = [&](Answer::Kind kind, std::string_view cause) {
    return Answer{kind, fmt::format("{} ({})", cause, quote(message))};
  };
  if (code == code_unauthenticated || mentions(message, "user name is empty") ||
      (mentions(message, "revision") && mentions(message, "is old"))) {
    return because(needs_login, "wants a user and a password");
  }
  if (mentions(message, "authentication is not enabled"))
    return because(auth_is_off, "has no users");
  if (mentions(message, "authentication failed")) return because(refused, "refuses the login");
  if (message.ends_with("no leader")) {
    return {turned_away, "has no leader: most of its members are down, or cut off from it"};
  }
  switch (code) {
    case code_not_found:
      return because(not_found, "has ended this member's lease");
    case code_permission_denied:
      return because(refused, "doesn't let this user read and write the grid's keys");
    case code_invalid_argument:
    case code_resource_exhausted:
      return because(refused, "refuses the request");
    default:
      return because(undecided, "fails");
  }
}

Answer read_success(const Json& json) {
  Answer answer{.revision = number_of(json["header"]["revision"]),
                .succeeded = value_of<bool>(json["succeeded"]),
                .lease = number_of(json["ID"]),
                .lease_seconds = number_of(json["TTL"]),
                .token = std::string(value_of<std::string_view>(json["token"]))};
  simdjson::dom::array records;
  if (json["kvs"].get(records) != simdjson::SUCCESS) return answer;
  for (const simdjson::dom::element item : records) {
    std::string key;
    Registry::Record record{.value = {}, .revision = number_of(item["mod_revision"])};
    if (!decode(item["key"], key) || !decode(item["value"], record.value)) {
      return {undecided, "gives a record that isn't in base64"};
    }
    answer.records.emplace_hint(answer.records.end(), std::move(key), std::move(record));
  }
  return answer;
}

}  // namespace

Answer read_answer(const HttpReply& reply, bool is_tls) {
  if (reply.result != CURLE_OK) return read_broken_transfer(reply, is_tls);
  simdjson::dom::parser parser;
  const Json json = parser.parse(reply.body);
  // What is a stream in gRPC, as a renewal is, has its reply or its error one level down.
  const Json result = has(json["result"]) ? json["result"] : json;
  const Json error = has(json["error"]["message"]) ? json["error"] : json;
  // Since absent fields have meanings, any JSON at all would pass for an empty etcd without this.
  if (reply.status == 200 && has(result["header"])) return read_success(result);
  const std::uint64_t code = number_of(has(error["code"]) ? error["code"] : error["grpc_code"]);
  return code == 0 ? read_plain_text(reply)
                   : read_error(code, value_of<std::string_view>(error["message"]));
}

bool watch_goes_on(std::string_view line) {
  simdjson::dom::parser parser;
  const Json result = parser.parse(line.data(), line.size())["result"];
  return has(result) && !value_of<bool>(result["canceled"]);
}

}  // namespace tuplegrid::net::etcd
