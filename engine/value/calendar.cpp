#include "engine/value/calendar.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>

namespace tuplegrid::engine {
namespace {

// absl::ParseTime is too lenient for stored values: it takes "2024-2-9", a 60th second and
// "infinite-future", and drops digits that a timestamp can't hold.
class Digits {
 public:
  explicit Digits(std::string_view text) : rest_(text) {}

  bool ok() const { return ok_; }
  bool at_end() const { return rest_.empty(); }
  bool at_digit() const { return !at_end() && rest_[0] >= '0' && rest_[0] <= '9'; }

  bool skip(std::string_view any_of) {
    if (at_end() || !std::ranges::contains(any_of, rest_[0])) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void require(bool condition) { ok_ &= condition; }

  int number(int digits, int highest) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, rest_.remove_prefix(1)) {
      value = value * 10 + (rest_[0] - '0');
    }
    require(digits == 0 && value <= highest);
    return value;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

std::int64_t read_date(Digits& text) {
  const std::chrono::year year(text.number(4, 9999));
  text.require(text.skip("-"));
  const int month = text.number(2, 12);
  text.require(text.skip("-"));
  const std::chrono::year_month_day date = year / month / text.number(2, 31);
  text.require(date.ok() && year >= std::chrono::year(1));
  return text.ok() ? std::chrono::sys_days(date).time_since_epoch().count() : 0;
}

std::int64_t read_time(Digits& text) {
  std::int64_t seconds = std::int64_t{3600} * text.number(2, 23);
  text.require(text.skip(":"));
  seconds += std::int64_t{60} * text.number(2, 59);
  std::int64_t fraction = 0;
  if (text.skip(":")) {
    seconds += text.number(2, 59);
    if (text.skip(".,")) {
      text.require(text.at_digit());
      for (std::int64_t worth = 100'000; text.at_digit(); worth /= 10) {
        fraction += worth * text.number(1, worth > 0 ? 9 : 0);
      }
    }
  }
  text.skip(" ");
  const bool ahead = text.skip("+");
  if (ahead || text.skip("-")) {
    std::int64_t minutes = std::int64_t{60} * text.number(2, 23);
    if (text.skip(":") || !text.at_end()) minutes += text.number(2, 59);
    seconds += (ahead ? -60 : 60) * minutes;
  } else {
    text.skip("Zz");
  }
  return seconds * 1'000'000 + fraction;
}

}  // namespace

std::optional<std::int64_t> parse_date(std::string_view text) {
  Digits digits(text);
  const std::int64_t days = read_date(digits);
  if (!digits.ok() || !digits.at_end()) return std::nullopt;
  return days;
}

std::optional<std::int64_t> parse_timestamp(std::string_view text) {
  Digits digits(text);
  std::int64_t time = read_date(digits) * microseconds_a_day;
  if (digits.skip("Tt ")) time += read_time(digits);
  digits.require(time >= first_day * microseconds_a_day);
  digits.require(time < (last_day + 1) * microseconds_a_day);
  if (!digits.ok() || !digits.at_end()) return std::nullopt;
  return time;
}

void append_date(std::string& out, std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  fmt::format_to(std::back_inserter(out), FMT_COMPILE("{:04}-{:02}-{:02}"), int{date.year()},
                 unsigned{date.month()}, unsigned{date.day()});
}

void append_timestamp(std::string& out, std::int64_t microseconds) {
  // By remainders, since the start of the earliest number's day would overflow.
  const std::int64_t rest = microseconds % microseconds_a_day;
  const std::chrono::microseconds time(rest < 0 ? rest + microseconds_a_day : rest);
  const std::chrono::hh_mm_ss clock(time);
  append_date(out, microseconds / microseconds_a_day - (rest < 0 ? 1 : 0));
  fmt::format_to(std::back_inserter(out), FMT_COMPILE("T{:02}:{:02}:{:02}"), clock.hours().count(),
                 clock.minutes().count(), clock.seconds().count());
  if (clock.subseconds().count() != 0) {
    fmt::format_to(std::back_inserter(out), FMT_COMPILE(".{:06}"), clock.subseconds().count());
  }
  out += 'Z';
}

}  // namespace tuplegrid::engine
