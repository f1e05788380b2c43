#include "net/http/refusal.h"

#include <charconv>

#include "tuplegrid/text.h"

namespace tuplegrid::http {
namespace {

std::uint16_t status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::invalid_tuple:
    case ErrorCode::invalid_definition:
    case ErrorCode::invalid_filter:
      return 400;
    case ErrorCode::unauthenticated:
      return 401;
    case ErrorCode::denied:
      return 403;
    case ErrorCode::no_such_space:
      return 404;
    case ErrorCode::definition_conflict:
    case ErrorCode::conflict:
      return 409;
    case ErrorCode::lock_lost:
      return 410;
    case ErrorCode::too_large:
      return 413;
    case ErrorCode::filter_failed:
      return 422;
    case ErrorCode::locked:
      return 423;
    case ErrorCode::unavailable:
    case ErrorCode::session_lost:
    case ErrorCode::closed:
    case ErrorCode::disk_failed:
      return 503;
    case ErrorCode::outcome_unknown:
      return 504;
    case ErrorCode::full:
      return 507;
    default:
      return 500;
  }
}

}  // namespace

Refusal::Refusal(const Error& error)
    : Refusal(status_of(error.code()), to_string(error.code()), error.what()) {}

Refusal Refusal::busy(std::string_view limit) {
  return Refusal({ErrorCode::unavailable, fmt::format("the server is at its limit of {}", limit)});
}

Refusal Refusal::current() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    return Refusal(error);
  } catch (const std::exception& error) {
    return {500, "internal", error.what()};
  }
}

std::string Refusal::json() const {
  // A message may quote the first so many bytes of a text, which can end inside a character.
  std::string message = what();
  if (!from_text(Type::text, message)) {
    std::erase_if(message, [](unsigned char byte) { return byte >= 0x80; });
  }
  Tuple fields{{"code", code_}, {"message", message}};
  constexpr std::string_view located = "in the filter at character ";
  if (message.starts_with(located)) {
    std::int64_t position = 0;
    std::from_chars(message.data() + located.size(), message.data() + message.size(), position);
    fields.set("position", position);
  }
  return to_json(fields);
}

Response Refusal::response(const Request& request) const {
  // An EventSource gives up for good at any status but 200, and comes back after an empty stream.
  if (status_ == 503 && request.header("accept") == event_stream_type) {
    return {200, fmt::format("retry: 1000\n: {}\n", json()), event_stream_type};
  }
  return {status_, fmt::format("{{\"error\":{}}}\n", json())};
}

}  // namespace tuplegrid::http
