#include "net/http/request_reader.h"

#include <absl/strings/ascii.h>

#include <climits>

#include "net/http/refusal.h"

namespace tuplegrid::http {
namespace {

constexpr std::size_t max_header_fields = 100;

RequestReader& reader_of(http_parser* parser) { return *static_cast<RequestReader*>(parser->data); }

}  // namespace

RequestReader::Found RequestReader::read(std::string_view& bytes) {
  if (std::exchange(found_, Found::nothing) == Found::end) restart();
  // The parser would take an empty text for the end of the connection.
  if (bytes.empty()) return found_;
  http_parser_pause(&parser_, 0);
  bytes.remove_prefix(http_parser_execute(&parser_, &callbacks(), bytes.data(), bytes.size()));
  const auto error = HTTP_PARSER_ERRNO(&parser_);
  if (error == HPE_OK || error == HPE_PAUSED) return found_;
  if (error == HPE_HEADER_OVERFLOW || error == HPE_CB_header_field) {
    throw Refusal(431, "too_large",
                  fmt::format("a request's head has at most {} KiB and {} fields",
                              HTTP_MAX_HEADER_SIZE >> 10, max_header_fields));
  }
  throw Refusal(400, "invalid_argument",
                fmt::format("this is not HTTP/1.1: {}", http_errno_description(error)));
}

RequestReader::Head RequestReader::take_head() {
  const std::string target = std::exchange(target_, {});
  const std::size_t mark = std::min(target.find('?'), target.size());
  Head head{.request = {.method = http_method_str(static_cast<http_method>(parser_.method)),
                        .path = target.substr(0, mark),
                        .query = target.substr(std::min(mark + 1, target.size()))},
            .body_bytes = parser_.content_length == ULLONG_MAX ? 0 : parser_.content_length,
            .keeps_alive = http_should_keep_alive(&parser_) != 0,
            .knows_chunks = parser_.http_major == 1 && parser_.http_minor > 0};
  if ((parser_.flags & F_CHUNKED) != 0) head.body_bytes.reset();
  for (auto& [name, value] : std::exchange(fields_, {})) {
    absl::StripTrailingAsciiWhitespace(&value);
    const auto [field, is_new] = head.request.headers.emplace(absl::AsciiStrToLower(name), value);
    if (!is_new) field->second += ", " + value;
  }
  return head;
}

const http_parser_settings& RequestReader::callbacks() {
  static const http_parser_settings all = [] {
    http_parser_settings settings{};
    settings.on_url = [](http_parser* parser, const char* text, std::size_t size) {
      reader_of(parser).target_.append(text, size);
      return 0;
    };
    settings.on_header_field = [](http_parser* parser, const char* text, std::size_t size) {
      reader_of(parser).add_to_name({text, size});
      return reader_of(parser).fields_.size() > max_header_fields ? 1 : 0;
    };
    settings.on_header_value = [](http_parser* parser, const char* text, std::size_t size) {
      reader_of(parser).add_to_value({text, size});
      return 0;
    };
    settings.on_headers_complete = [](http_parser* parser) {
      reader_of(parser).is_past_head_ = true;
      reader_of(parser).stop_at(Found::head);
      return 0;
    };
    settings.on_body = [](http_parser* parser, const char* bytes, std::size_t size) {
      reader_of(parser).body_part_ = {bytes, size};
      reader_of(parser).stop_at(Found::body_part);
      return 0;
    };
    settings.on_message_complete = [](http_parser* parser) {
      reader_of(parser).stop_at(Found::end);
      return 0;
    };
    return settings;
  }();
  return all;
}

// A fresh parser also forgets that the last request offered an upgrade, which we never take up.
void RequestReader::restart() {
  http_parser_init(&parser_, HTTP_REQUEST);
  parser_.data = this;
  is_in_name_ = false;
  is_past_head_ = false;
}

void RequestReader::stop_at(Found found) {
  found_ = found;
  http_parser_pause(&parser_, 1);
}

// Fields may also follow a body in chunks. They come too late to have a say.
void RequestReader::add_to_name(std::string_view text) {
  if (is_past_head_) return;
  if (!std::exchange(is_in_name_, true)) fields_.emplace_back();
  fields_.back().first += text;
}

void RequestReader::add_to_value(std::string_view text) {
  if (is_past_head_ || fields_.empty()) return;
  is_in_name_ = false;
  fields_.back().second += text;
}

}  // namespace tuplegrid::http
