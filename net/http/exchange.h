#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace tuplegrid::http {

using Headers = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string method;
  /// Both still percent-encoded.
  std::string path;
  std::string query;
  /// Their names are in lower case. One that was repeated has its values joined by commas.
  Headers headers{};
  std::string body{};

  std::optional<std::string_view> header(std::string_view name) const {
    const auto found = headers.find(name);
    if (found == headers.end()) return std::nullopt;
    return found->second;
  }
};

inline constexpr std::string_view json_type = "application/json";
inline constexpr std::string_view event_stream_type = "text/event-stream";

struct Response {
  std::uint16_t status = 200;
  std::string body{};
  std::string_view type = json_type;
};

/// One request and the way to its response. Any thread, but one at a time. No call waits, and once
/// the client has left they do nothing.
class Exchange {
 public:
  using Part = std::shared_ptr<const std::string>;

  Request request;
  /// Of the response.
  Headers headers;
  /// Is called on the loop as the response begins.
  std::function<void(std::uint16_t status)> on_response;

  virtual void respond(Response response) = 0;

  /// A response of status 200 in parts. `on_sent` runs on the loop once the socket has the part,
  /// which must not be empty.
  virtual void begin(std::string_view type) = 0;
  virtual void write(Part part, std::function<void()> on_sent) = 0;
  virtual void end() = 0;

  /// Its stop is requested, on the loop, if the connection closes before the response has ended.
  virtual std::stop_token departure() const = 0;

 protected:
  ~Exchange() = default;
};

/// Is given a request as soon as its head has come. It lets the request in by returning what to do
/// once the body is there too. Otherwise it sees to the answer, or throws it, and no body is kept.
using Receiver = std::function<std::function<void()>(const std::shared_ptr<Exchange>&)>;

}  // namespace tuplegrid::http
