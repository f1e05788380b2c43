#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace tuplegrid::http {

using Headers = std::map<std::string, std::string, std::less<>>;

/// The largest tuple, in base64, with room to spare.
inline constexpr std::size_t max_body_bytes = std::size_t{96} << 20;

struct Request {
  std::string method;
  /// Both still percent-encoded.
  std::string path;
  std::string query;
  /// Their names are in lower case. One that was repeated has its values joined by commas.
  Headers headers;
  /// One that is too large is cut off just past the limit.
  std::string body;

  std::optional<std::string_view> header(std::string_view name) const {
    const auto found = headers.find(name);
    if (found == headers.end()) return std::nullopt;
    return found->second;
  }
};

inline constexpr std::string_view json_type = "application/json";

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

  /// A response of status 200 in parts. `on_sent` runs on the loop once the socket has the part.
  virtual void begin(std::string_view type) = 0;
  virtual void write(Part part, std::function<void()> on_sent) = 0;
  virtual void end() = 0;

  /// Its stop is requested, on the loop, if the connection closes before the response has ended.
  virtual std::stop_token departure() const = 0;

 protected:
  ~Exchange() = default;
};

}  // namespace tuplegrid::http
