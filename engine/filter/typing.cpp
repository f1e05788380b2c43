#include "engine/filter/typing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/filter/cast.h"
#include "engine/filter/characters.h"
#include "engine/value/calendar.h"
#include "engine/value/validity.h"

namespace tuplegrid::engine {
namespace {

constexpr std::string_view instant_hint = "; write it as '2024-02-29' or '2024-02-29T12:30:00Z'";

bool is_instant(Kind kind) { return kind == Kind::date || kind == Kind::timestamp; }
bool is_numeric(Kind kind) { return kind == Kind::boolean || kind == Kind::number; }

// The kind as which two phrases can be compared, or be alternatives.
std::optional<Kind> shared_kind(Kind left, Kind right) {
  if (left > right) std::swap(left, right);
  if (left == right || left == Kind::null) return right;
  if (right == Kind::any && left != Kind::blob) return is_instant(left) ? left : right;
  if (is_numeric(right) || (left == Kind::text && is_instant(right))) return right;
  if (left == Kind::date && right == Kind::timestamp) return right;
  if (left == Kind::text && right == Kind::json) return left;
  return std::nullopt;
}

bool can_cast(Kind from, Kind to) {
  if (from == to || from == Kind::null || from == Kind::text || from == Kind::any) return true;
  return to == Kind::text || (is_numeric(from) && is_numeric(to)) ||
         (is_instant(from) && is_instant(to));
}

// The type that a shown value of this kind hides, if any.
Type hidden_type(Kind kind) {
  if (kind == Kind::boolean) return Type::boolean;
  if (kind == Kind::date) return Type::date;
  return kind == Kind::timestamp ? Type::timestamp : Type::null;
}

std::string_view name_of(Kind kind) {
  constexpr std::array names = {"NULL", "BOOLEAN",   "a number", "TEXT",        "BLOB",
                                "DATE", "TIMESTAMP", "JSON",     "a JSON value"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view hint_for(Kind first, Kind second) {
  if (first == Kind::json || second == Kind::json) return "; ->> takes a plain value out of JSON";
  if (is_instant(first) && second == Kind::number) return instant_hint;
  if (first == Kind::boolean && second == Kind::text) return "; write TRUE or FALSE without quotes";
  if (first == Kind::number && second == Kind::text) return "; write a number without quotes";
  if (first == Kind::text && is_numeric(second)) return "; text goes in single quotes";
  if (first == Kind::blob && second == Kind::text) return "; a blob is written X'0AFF'";
  return "; CAST one to the other's type";
}

}  // namespace

Phrase Typing::as_value(Phrase phrase) const {
  refuse_if_row(phrase);
  return phrase;
}

Phrase Typing::as_number(Phrase phrase, std::string_view user) const {
  if (is_instant(phrase.kind)) {
    tokens_.refuse(phrase.source,
                   fmt::format("{}, and there is no date arithmetic; compare it with another "
                               "date, or use EXTRACT",
                               describe(phrase)));
  }
  require(phrase, {Kind::boolean, Kind::number, Kind::any}, user, "numbers");
  return phrase;
}

Phrase Typing::as_text(Phrase phrase, std::string_view user) const {
  require(phrase, {Kind::text, Kind::json, Kind::any}, user, "text");
  return phrase.kind == Kind::any ? cast(std::move(phrase), Type::text) : std::move(phrase);
}

Phrase Typing::as_instant(Phrase phrase, std::string_view user) const {
  require(phrase, {Kind::date, Kind::timestamp, Kind::text, Kind::any}, user, "dates");
  if (is_instant(phrase.kind)) return phrase;
  const Value* const text = phrase.literal();
  const bool is_date = text && text->type() == Type::text && parse_date(text->view().bytes());
  return cast(std::move(phrase), is_date ? Type::date : Type::timestamp);
}

Phrase Typing::as_condition(Phrase phrase) const {
  refuse_if_row(phrase);
  if (phrase.kind == Kind::null || (phrase.kind == Kind::boolean && !phrase.field)) return phrase;
  const std::string_view source = phrase.source;
  if (phrase.kind == Kind::any) phrase = cast(std::move(phrase), Type::boolean);
  if (!is_numeric(phrase.kind)) {
    tokens_.refuse(source,
                   fmt::format("{}, not a condition; compare it with something", describe(phrase)));
  }
  Phrase condition = compose(Kind::boolean, "(", std::move(phrase), " <> 0)");
  condition.source = source;
  return condition;
}

Phrase Typing::cast(Phrase phrase, Type to) const {
  refuse_if_row(phrase);
  const Kind kind = kind_of(to);
  const Type from = hidden_type(phrase.kind);
  const std::string_view source = phrase.source;
  if (!can_cast(phrase.kind, kind)) {
    tokens_.refuse(source, fmt::format("{}, which can't become {}{}", describe(phrase),
                                       to_string(to), is_instant(kind) ? instant_hint : ""));
  }
  Phrase result;
  if (const Value* const literal = phrase.literal()) {
    auto value = engine::cast(*literal, from, to);
    if (!value) {
      tokens_.refuse(source, fmt::format("{} is not a valid {}{}",
                                         source == "?" ? "the parameter" : excerpt(source),
                                         to_string(to), is_instant(kind) ? instant_hint : ""));
    }
    result = argument_phrase(kind, std::move(*value));
  } else {
    phrase = flattened(std::move(phrase));
    const std::string rest = fmt::format(", {}, {}, {:d})", static_cast<int>(from),
                                         static_cast<int>(to), !phrase.reads_fields);
    result = compose(kind, "convert(", std::move(phrase), rest);
  }
  result.source = source;
  return result;
}

void Typing::make_comparable(std::span<Phrase* const> phrases) const {
  const Phrase& subject = *phrases.front();
  if (subject.form == Phrase::Form::row) return make_rows_comparable(phrases);
  bool has_instant = is_instant(subject.kind);
  for (const Phrase* const other : phrases.subspan(1)) {
    refuse_if_row(*other);
    if (!shared_kind(subject.kind, other->kind)) refuse_pair(subject, *other);
    check_field_against_constant(subject, *other);
    check_field_against_constant(*other, subject);
    has_instant |= is_instant(other->kind);
  }
  if (!has_instant) return;
  for (Phrase* const phrase : phrases) {
    *phrase = as_instant(std::move(*phrase), "a comparison with a date");
  }
}

void Typing::make_rows_comparable(std::span<Phrase* const> rows) const {
  const std::size_t width = rows.front()->items.size();
  for (const Phrase* const row : rows) {
    if (row->form == Phrase::Form::row && row->items.size() == width) continue;
    tokens_.refuse(row->source, fmt::format("expected a row of {} values", width));
  }
  std::vector<Phrase*> column(rows.size());
  for (std::size_t at = 0; at < width; ++at) {
    std::ranges::transform(rows, column.begin(), [&](Phrase* row) { return &row->items[at]; });
    make_comparable(column);
  }
}

// Stricter than for two computed values: these could be compared, but are surely a mistake.
void Typing::check_field_against_constant(const Phrase& field, const Phrase& constant) const {
  if (!field.field || constant.reads_fields) return;
  if ((field.kind == Kind::number && constant.kind == Kind::boolean) ||
      (field.kind == Kind::text && is_instant(constant.kind))) {
    refuse_pair(field, constant);
  }
  const Value* const text = constant.literal();
  if (field.kind == Kind::json && text && !text->is_null() && !is_json(text->view().bytes())) {
    refuse_pair(field, constant);
  }
}

Kind Typing::unify(std::span<Phrase* const> phrases) const {
  const Phrase* witness = phrases.front();
  Kind kind = Kind::null;
  for (const Phrase* const phrase : phrases) {
    refuse_if_row(*phrase);
    const auto shared = shared_kind(kind, phrase->kind);
    if (!shared) refuse_pair(*witness, *phrase);
    if (*shared != kind) witness = phrase;
    kind = *shared;
  }
  if (!is_instant(kind)) return kind;
  for (Phrase* const phrase : phrases) {
    if (phrase->kind == Kind::null) continue;
    *phrase = as_instant(std::move(*phrase), "a choice among dates");
    kind = std::max(kind, phrase->kind);
  }
  return kind;
}

void Typing::require(const Phrase& phrase, std::initializer_list<Kind> kinds, std::string_view user,
                     std::string_view wanted) const {
  refuse_if_row(phrase);
  if (phrase.kind == Kind::null || std::ranges::contains(kinds, phrase.kind)) return;
  tokens_.refuse(phrase.source, fmt::format("{} takes {}, but {}; CAST it if that is meant", user,
                                            wanted, describe(phrase)));
}

void Typing::refuse_if_row(const Phrase& phrase) const {
  if (phrase.form != Phrase::Form::row) return;
  tokens_.refuse(phrase.source, "a row of values can only be compared with another row");
}

void Typing::refuse_pair(const Phrase& first, const Phrase& second) const {
  const bool is_swapped = second.field && !first.field;
  const Phrase& expected = is_swapped ? second : first;
  const Phrase& stray = is_swapped ? first : second;
  tokens_.refuse(stray.source, fmt::format("{}, but {}{}", describe(expected), describe(stray),
                                           hint_for(expected.kind, stray.kind)));
}

std::string Typing::describe(const Phrase& phrase) const {
  return fmt::format("{} is {}", phrase.source == "?" ? "the parameter" : excerpt(phrase.source),
                     phrase.field ? to_string(schema_.type(*phrase.field)) : name_of(phrase.kind));
}

}  // namespace tuplegrid::engine
