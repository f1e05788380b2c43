#include <algorithm>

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
    std::vector<FieldView> fields;
    for_each_tuple(definition_, [&](const Tuple& tuple, std::uint64_t line) {
      fields.resize(tuple.size());
      TupleView(tuple).fields(fields.data());
      visit(fields, line);
      return true;
    });
  }

 private:
  void observe(FieldView value, std::size_t position, std::vector<Field>& fields) const {
    const auto is_it = [&](const Field& field) { return same_word(field.name, value.name); };
    if (position >= fields.size() || !is_it(fields[position])) {
      position = static_cast<std::size_t>(std::ranges::find_if(fields, is_it) - fields.begin());
    }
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
      options.last_line || options.decimal || options.date_order) {
    fail(
        "this is JSON Lines, and --null, --delimiter, --header-line, --last-line, --decimal and "
        "--date-order are for CSV");
  }
  return std::make_unique<JsonFile>(source, options, declared);
}

}  // namespace tuplegrid::cli
