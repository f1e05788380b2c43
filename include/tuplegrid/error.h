#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tuplegrid {

/// Why a call failed. The numbers travel between processes, so new codes go at the end.
enum class ErrorCode : std::uint8_t {
  invalid_argument = 1,  ///< An option, an address or a use of the API makes no sense.
  invalid_tuple,         ///< A wrong type, an unknown or missing field, NaN or invalid UTF-8.
  invalid_definition,    ///< A space's name, fields or options can't be honoured.
  invalid_filter,        ///< A filter or an `order_by` was refused.
  filter_failed,         ///< A filter could not be evaluated on some entry.
  no_such_space,         ///< The space doesn't exist, or was dropped.
  definition_conflict,   ///< The space exists with another definition.
  locked,                ///< A write waited in vain for a lock to end.
  lock_lost,             ///< The handle holds its lock no more.
  too_slow,              ///< A listener fell behind again and again.
  too_large,             ///< Past a limit, which the message names.
  unavailable,           ///< The grid can't be reached. The request had no effect.
  outcome_unknown,       ///< The request may or may not have taken effect.
  session_lost,          ///< The session ended, and with it its locks, browsers and listeners.
  closed,                ///< The grid was closed.
  protocol,              ///< The other end sent something that this version can't read.
  callback_failed,       ///< A listener's callback threw.
  disk_failed,           ///< The disk is full or failing. The request had no effect.
  damaged,               ///< Stored data is damaged, or of a newer format. It was left as it is.
  full,                  ///< The space is at its capacity, or the member at its memory limit.
  conflict,         ///< Another got in a transaction's way. It had no effect, and may be retried.
  moved,            ///< The share of a SEEDED SNAPSHOT browser changed.
  unauthenticated,  ///< The credentials are missing or wrong, or the server couldn't be trusted.
  denied,           ///< The user lacks a right. The request had no effect.
};

/// The code as it is spelt above.
std::string_view to_string(ErrorCode code);

/// Every failure of the API. Absence, timeouts and failed comparisons are return values instead.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace tuplegrid
