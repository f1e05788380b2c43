#include "cli/import/survey.h"

#include <algorithm>

#include "cli/message.h"
#include "tuplegrid/definition.h"

namespace tuplegrid::cli {
namespace {

bool is_number(Type type) { return reader_for(type) == read_number; }

std::string_view kind_of(Type type) {
  return type == Type::boolean ? "a boolean" : is_number(type) ? "a number" : "a date";
}

}  // namespace

ColumnSurvey::ColumnSurvey(std::string name, std::optional<Type> declared,
                           const FileOptions& options, char delimiter)
    : name_(std::move(name)), declared_(declared), options_(options), delimiter_(delimiter) {
  const auto add = [&](Type type, std::initializer_list<Style> styles, bool short_years = false) {
    if (declared ? reader_for(*declared) != reader_for(type) : options.all_text) return;
    for (const Style style : styles) {
      trials_.push_back({type, {style, declared.has_value(), short_years}});
    }
  };
  add(Type::boolean, {Style::plain});
  if (options.decimal) {
    add(Type::integer, {*options.decimal});
  } else {
    add(Type::integer, {Style::plain, Style::decimal_point, Style::decimal_comma});
  }
  if (options.date_order) {
    add(Type::date, {*options.date_order}, true);
  } else {
    add(Type::date, {Style::plain, Style::day_first, Style::month_first});
    add(Type::date, {Style::day_first, Style::month_first}, true);
  }
}

void ColumnSurvey::infer_only_times() {
  std::erase_if(trials_, [](const Trial& trial) { return trial.type != Type::date; });
}

void ColumnSurvey::observe(std::string_view cell, std::uint64_t line) {
  if (trials_.empty() || cell.empty() || means_missing(cell)) return;
  ++values_;
  with_point_ += cell.contains('.') ? 1 : 0;
  with_comma_ += cell.contains(',') ? 1 : 0;
  for (Trial& trial : trials_) {
    const bool hopeless = trial.misses > 100 && trial.misses > values_ / 2;
    const ValueView value = hopeless ? ValueView() : reader_for(trial.type)(cell, trial.spelling);
    if (value.type() == Type::real || value.type() == Type::timestamp) trial.type = value.type();
    if (value.type() == Type::integer && first_inexact_.empty() &&
        exactly_as(Type::real, value).is_null()) {
      first_inexact_ = cite(line, name_, cell);
    }
    if (!value.is_null() || ++trial.misses > 1) continue;
    trial.first_miss = cite(line, name_, cell);
    trial.first_miss_is_code =
        is_number(trial.type) && !read_number(cell, {.declared = true}).is_null();
  }
}

std::optional<Style> ColumnSurvey::proven_style() const {
  const Trials fits = fitting();
  if (fits.size() != 1 || may_be_codes(*fits[0])) return std::nullopt;
  return fits[0]->spelling.style;
}

Reading ColumnSurvey::conclude(const std::set<Style>& proven) const {
  if (values_ == 0)
    return declared_ && !trials_.empty() ? reading_of(trials_[0])
                                         : Reading{declared_.value_or(Type::text)};
  const Trials fits = fitting();
  if (fits.empty()) return without_fit();
  const Trial& first = *fits[0];
  if (first.spelling.short_years && !options_.date_order) {
    fail(
        "{} leaves the century and the order open. Give --date-order dmy or mdy (years up to 68 "
        "are then 20xx, and the rest 19xx), or --all-text",
        plain_trial(first).first_miss);
  }
  if (may_be_codes(first)) {
    return {.remark = fmt::format("{} may not be one number, so the column is TEXT. With --decimal "
                                  "point or comma it is read as numbers",
                                  plain_trial(first).first_miss)};
  }
  if (!declared_ && first.type == Type::real && !first_inexact_.empty()) {
    return {.remark = fmt::format("{} would lose digits as a DOUBLE, so the column is TEXT",
                                  first_inexact_)};
  }
  return reading_of(fits.size() == 1 ? first : choose(first, *fits[1], proven));
}

// The trials that read every cell: a plain one, or else the one or two styles that are left.
ColumnSurvey::Trials ColumnSurvey::fitting() const {
  Trials fits;
  for (const Trial& trial : trials_) {
    if (trial.misses > 0) continue;
    if (!fits.empty() && (fits[0]->spelling.style == Style::plain ||
                          reader_for(fits[0]->type) != reader_for(trial.type) ||
                          fits[0]->spelling.short_years != trial.spelling.short_years)) {
      break;
    }
    fits.push_back(&trial);
  }
  return fits;
}

Reading ColumnSurvey::reading_of(const Trial& trial) const {
  return {declared_.value_or(trial.type), trial.spelling};
}

Reading ColumnSurvey::without_fit() const {
  const Trial& nearest = *std::ranges::min_element(trials_, {}, [&](const Trial& trial) {
    return trial.spelling.short_years && !options_.date_order ? UINT64_MAX : trial.misses;
  });
  // The check will then name the first cell that doesn't fit.
  if (declared_) return reading_of(nearest);
  if (2 * nearest.misses > values_ || nearest.first_miss_is_code) return {};
  return {.remark = fmt::format("{} is not {} as most of the column is, so the column is TEXT. If "
                                "it stands for a missing value, give it with --null",
                                nearest.first_miss, kind_of(nearest.type))};
}

const ColumnSurvey::Trial& ColumnSurvey::plain_trial(const Trial& like) const {
  return *std::ranges::find(trials_, reader_for(like.type),
                            [](const Trial& trial) { return reader_for(trial.type); });
}

const ColumnSurvey::Trial& ColumnSurvey::choose(const Trial& one, const Trial& other,
                                                const std::set<Style>& proven) const {
  const bool one_proven = proven.contains(one.spelling.style);
  const bool other_proven = proven.contains(other.spelling.style);
  // Where decimal commas are the custom, commas seldom part cells. But 2.000 is an odd way to
  // write the INTEGER 2.
  const bool point_is_usual =
      is_number(one.type) && with_comma_ == 0 && delimiter_ == ',' && declared_ != Type::integer;
  if (!other_proven && (point_is_usual || (one_proven && may_borrow(one)))) return one;
  if (other_proven && !one_proven && may_borrow(other)) return other;
  fail("{} can be read in two ways. Give {}", plain_trial(one).first_miss,
       is_number(one.type) ? "--decimal point or --decimal comma"
                           : "--date-order dmy or --date-order mdy");
}

// What another column proves may be chance, as with the section 1.2 or the list "1,2". So it counts
// only where the delimiter and the declared type don't speak against it.
bool ColumnSurvey::may_borrow(const Trial& trial) const {
  if (!is_number(trial.type)) return true;
  const bool is_point = trial.spelling.style == Style::decimal_point;
  if (delimiter_ == (is_point ? ';' : ',')) return false;
  return declared_ != Type::integer || (is_point ? with_point_ : with_comma_) == 0;
}

// Some things fit a style of numbers by chance: 555 123 456, 192.168.100.200, or the odd list "2,3"
// among whole numbers.
bool ColumnSurvey::may_be_codes(const Trial& trial) const {
  const Style style = trial.spelling.style;
  if (declared_ || options_.decimal || !is_number(trial.type) || style == Style::plain)
    return false;
  if (with_point_ == 0) return with_comma_ == 0 || (delimiter_ == ',' && 5 * with_comma_ < values_);
  return style == Style::decimal_comma && with_comma_ == 0 && delimiter_ != ';';
}

}  // namespace tuplegrid::cli
