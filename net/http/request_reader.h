#pragma once

#include <http_parser.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/http/exchange.h"

namespace tuplegrid::http {

/// Finds one request after another in a connection's bytes. It keeps a head, and never a body.
class RequestReader {
 public:
  enum class Found { nothing, head, body_part, end };

  struct Head {
    Request request;
    /// Empty if the body comes in chunks.
    std::optional<std::uint64_t> body_bytes;
    bool keeps_alive = false;
    bool knows_chunks = false;
  };

  RequestReader() { restart(); }
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;

  /// Removes bytes from the front until it has found something or none are left. Throws a Refusal,
  /// after which the connection's bytes make no sense.
  Found read(std::string_view& bytes);

  /// What was found last. A part lies in the bytes that were given.
  Head take_head();
  std::string_view body_part() const { return body_part_; }

 private:
  static const http_parser_settings& callbacks();
  void restart();
  void stop_at(Found found);
  void add_to_name(std::string_view text);
  void add_to_value(std::string_view text);

  http_parser parser_{};
  Found found_ = Found::nothing;
  std::string target_;
  std::vector<std::pair<std::string, std::string>> fields_;
  bool is_in_name_ = false;
  bool is_past_head_ = false;
  std::string_view body_part_;
};

}  // namespace tuplegrid::http
