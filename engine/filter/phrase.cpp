#include "engine/filter/phrase.h"

#include <fmt/compile.h>

#include <algorithm>
#include <iterator>

#include "engine/filter/cast.h"

namespace tuplegrid::engine {
namespace {

// SQLite's parser has a stack of 100, of which a bracket takes up to 6. Its expressions are at
// most 1,000 operators high, and a statement has at most 32,766 parameters.
// An operand that would pass these limits becomes a part: a statement of its own.
constexpr std::size_t max_depth = 10;
constexpr std::size_t max_chain_length = 64;
constexpr std::size_t max_arguments = 1000;

Phrase as_part(Phrase phrase) {
  auto expression = std::make_shared<Expression>(std::move(phrase.expression));
  Phrase part = compose(phrase.kind, "part(", argument_phrase(phrase.kind, expression), ")");
  part.reads_fields = phrase.reads_fields;
  return part;
}

Phrase joined(std::vector<Phrase> items, std::string_view separator) {
  Chain chain("(", std::move(items.front()));
  for (std::size_t at = 1; at < items.size(); ++at) chain.add(separator, std::move(items[at]));
  return chain.finish(Kind::boolean);
}

Phrase row_of(std::vector<Phrase> items) {
  Phrase row = compose(Kind::null, "(", std::move(items.front()));
  for (std::size_t at = 1; at < items.size(); ++at) row << ", " << std::move(items[at]);
  row << ")";
  return row;
}

Phrase with_sql(Phrase phrase) {
  switch (phrase.form) {
    case Phrase::Form::row:
      return row_of(std::move(phrase.items));
    case Phrase::Form::all:
      return joined(std::move(phrase.items), " AND ");
    case Phrase::Form::any:
      return joined(std::move(phrase.items), " OR ");
    case Phrase::Form::is_true:
      return compose(Kind::boolean, "(", std::move(phrase.items.front()), " IS TRUE)");
    case Phrase::Form::value:
      break;
  }
  return phrase;
}

}  // namespace

const Value* Phrase::literal() const {
  if (negated || expression.sql != "?") return nullptr;
  return std::get_if<Value>(&expression.arguments.front());
}

Phrase& Phrase::operator<<(std::string_view sql) {
  is_equation = false;
  expression.sql += sql;
  return *this;
}

Phrase& Phrase::operator<<(Phrase&& operand) {
  const bool is_row = operand.form == Form::row;
  if (operand.form != Form::value || operand.negated) operand = flattened(std::move(operand));
  std::vector<Argument>& arguments = expression.arguments;
  std::vector<Argument>& more = operand.expression.arguments;
  const bool is_crowded = more.size() > 1 && arguments.size() + more.size() > max_arguments;
  if (!is_row && (operand.depth >= max_depth || is_crowded)) operand = as_part(std::move(operand));
  expression.sql += operand.expression.sql;
  if (arguments.empty()) {
    arguments = std::move(more);
  } else {
    std::ranges::move(more, std::back_inserter(arguments));
  }
  depth = std::max(depth, static_cast<std::uint8_t>(operand.depth + 1));
  reads_fields |= operand.reads_fields;
  return *this;
}

Kind kind_of(Type type) {
  constexpr Kind kinds[] = {Kind::null, Kind::boolean, Kind::number,    Kind::number, Kind::text,
                            Kind::blob, Kind::date,    Kind::timestamp, Kind::json};
  return kinds[static_cast<std::size_t>(type)];
}

Phrase field_phrase(Column column, Type type) {
  Phrase phrase{.kind = kind_of(type), .reads_fields = true, .field = column};
  phrase.expression.sql = fmt::format(FMT_COMPILE("c{}"), column);
  return phrase;
}

Phrase literal_phrase(ValueView value) {
  return argument_phrase(kind_of(value.type()), Value(shown(value)));
}

Phrase argument_phrase(Kind kind, Argument argument) {
  Phrase phrase{.kind = kind};
  phrase.expression.sql.push_back('?');
  phrase.expression.arguments.push_back(std::move(argument));
  return phrase;
}

Phrase negation(Phrase condition) {
  condition.negated = !condition.negated;
  return condition;
}

Phrase counted(Phrase phrase) {
  const Kind kind = phrase.kind;
  const bool has_length =
      kind == Kind::text || kind == Kind::blob || kind == Kind::json || kind == Kind::any;
  return has_length && phrase.reads_fields ? compose(kind, "counted(", std::move(phrase), ")")
                                           : phrase;
}

Phrase flattened(Phrase phrase) {
  const std::string_view source = phrase.source;
  const bool negated = std::exchange(phrase.negated, false);
  Phrase flat = with_sql(std::move(phrase));
  if (negated) flat = compose(Kind::boolean, "(NOT ", std::move(flat), ")");
  flat.source = source;
  return flat;
}

Chain::Chain(std::string_view opening, Phrase first)
    : opening_(opening), phrase_(compose(Kind::null, opening, std::move(first))) {}

void Chain::add(std::string_view separator, Phrase operand) {
  if (length_++ % max_chain_length == 0) {
    Phrase group = finish(Kind::null);
    // At each operator SQLite looks down the chain until it meets what can't be a constant.
    if (opening_ == "(") group.expression.sql.insert(0, "counted");
    phrase_ = compose(Kind::null, opening_, std::move(group));
  }
  phrase_ << separator << std::move(operand);
}

Phrase Chain::finish(Kind kind) {
  phrase_.kind = kind;
  return std::move(phrase_ << ")");
}

}  // namespace tuplegrid::engine
