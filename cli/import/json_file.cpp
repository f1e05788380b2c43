#include <algorithm>

#include "cli/import/names.h"
#include "cli/import/tuple_file.h"
#include "cli/lines.h"
#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

Type suggested_type(ValueView value, bool text_stays_text) {
  if (value.type() != Type::text || text_stays_text) return value.type();
  for (const Type type : {Type::date, Type::timestamp}) {
    if (from_text(type, value.bytes())) return type;
  }
  return Type::text;
}

// The narrowest type that holds values of both. Any mixture fits JSON.
Type common_type(Type one, Type other) {
  const auto both_among = [&](std::initializer_list<Type> types) {
    return std::ranges::count(types, one) > 0 && std::ranges::count(types, other) > 0;
  };
  if (one == other || other == Type::null) return one;
  if (one == Type::null) return other;
  if (both_among({Type::integer, Type::real})) return Type::real;
  if (both_among({Type::date, Type::timestamp})) return Type::timestamp;
  if (both_among({Type::date, Type::timestamp, Type::text})) return Type::text;
  return Type::json;
}

// The number of fields if none has the name.
std::size_t position_of(std::string_view name, std::size_t guess,
                        const std::vector<Field>& fields) {
  const auto is_it = [&](const Field& field) { return same_word(field.name, name); };
  if (guess < fields.size() && is_it(fields[guess])) return guess;
  return static_cast<std::size_t>(std::ranges::find_if(fields, is_it) - fields.begin());
}

class JsonFile : public TupleFile {
 public:
  JsonFile(Source& source, const FileOptions& options, const std::vector<Field>& declared)
      : source_(source), options_(options), infers_(declared.empty()), definition_{"", declared} {}

  Plan survey(std::uint64_t rows) override {
    if (!infers_) return {definition_.fields};
    std::vector<Field> fields;
    std::uint64_t seen = 0;
    for_each_tuple({}, [&](const Tuple& tuple, std::uint64_t line) {
      for (std::size_t at = 0; at < tuple.size(); ++at) observe(tuple.field(at), at, fields);
      if (fields.size() > max_fields)
        fail("line {}: a space has at most {} fields", line, max_fields);
      return ++seen < rows || std::ranges::count(fields, Type::null, &Field::type) > 0;
    });
    for (Field& field : fields) {
      if (field.type == Type::null) field.type = Type::text;
    }
    definition_.fields = fields;
    return {fields};
  }

  void read(const Visit& visit) override {
    std::vector<FieldView> row = blank_tuple(definition_.fields);
    for_each_tuple(definition_, [&](const Tuple& tuple, std::uint64_t line) {
      for (FieldView& field : row) field.value = {};
      for (std::size_t at = 0, size = tuple.size(); at < size; ++at) {
        const auto [name, value] = tuple.field(at);
        const std::size_t position = position_of(name, at, definition_.fields);
        if (position == row.size())
          fail("line {}: {}", line, no_such_field(name, definition_.fields));
        row[position].value = value;
      }
      visit(row, line);
      return true;
    });
  }

 private:
  void observe(FieldView value, std::size_t at, std::vector<Field>& fields) const {
    const std::size_t position = position_of(value.name, at, fields);
    if (position == fields.size()) fields.push_back({std::string(value.name), Type::null});
    Type& type = fields[position].type;
    type = common_type(type, suggested_type(value.value, options_.all_text || type == Type::text));
  }

  /// Visits the tuples until `visit` returns false.
  template <class VisitTuple>
  void for_each_tuple(const Definition& definition, const VisitTuple& visit) {
    source_.rewind();
    Lines lines([&] { return source_.read(); });
    while (const auto line = lines.next()) {
      Tuple tuple;
      try {
        tuple = from_json(*line, definition);
      } catch (const Error& error) {
        fail("line {}: {}", lines.number(),
             is_utf8(*line) ? error.what() : "it is not UTF-8; give the file's --encoding");
      }
      if (!visit(tuple, lines.number())) return;
    }
  }

  Source& source_;
  const FileOptions& options_;
  bool infers_;
  Definition definition_;
};

}  // namespace

std::unique_ptr<TupleFile> open_json_lines(Source& source, const FileOptions& options,
                                           const std::vector<Field>& declared) {
  if (!options.null_words.empty() || options.delimiter || options.header_line ||
      options.first_line || options.last_line || options.decimal || options.date_order) {
    fail("this is JSON Lines, which takes no flags about cells, lines, decimals or dates");
  }
  return std::make_unique<JsonFile>(source, options, declared);
}

}  // namespace tuplegrid::cli
