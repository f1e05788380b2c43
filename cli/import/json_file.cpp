// JSON's own types are kept. Its strings are read as cells are: as dates where they all spell
// dates, and as whatever the field is where the space exists.

#include <algorithm>

#include "cli/flaw.h"
#include "cli/import/names.h"
#include "cli/import/survey.h"
#include "cli/import/tuple_file.h"
#include "cli/lines.h"
#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

// The narrowest type that holds values of both. Any mixture fits JSON.
Type common_type(Type one, Type other) {
  if (one == other || other == Type::null) return one;
  if (one == Type::null) return other;
  return reader_for(one) == read_number && reader_for(other) == read_number ? Type::real
                                                                            : Type::json;
}

bool is_absent(std::string_view text) {
  const std::string_view bare = without_spaces(text);
  return bare.empty() || means_missing(bare);
}

class JsonFile : public TupleFile {
 public:
  JsonFile(Source& source, const FileOptions& options, const std::vector<Field>& declared)
      : source_(source), options_(options), declared_(declared) {}

  Plan survey(std::uint64_t rows) override {
    members_.clear();
    Definition verbatim;
    for (const Field& field : declared_) {
      if (has_bytes(field.type)) verbatim.fields.push_back(field);
    }
    std::uint64_t seen = 0;
    for_each_tuple(verbatim, [&](const Tuple& tuple, std::uint64_t line) {
      ++seen;
      for (std::size_t at = 0, size = tuple.size(); at < size; ++at) {
        const auto [name, value] = tuple.field(at);
        Member* const known = find_member(name, at);
        observe(known != nullptr ? *known : add_member(name, line), value, line);
      }
      return seen < rows ||
             std::ranges::any_of(
                 members_,
                 [&](const Member& member) {
                   return declared_.empty() && member.type == Type::null && !member.has_words;
                 });
    });
    return plan();
  }

  void read(const Visit& visit) override {
    std::vector<FieldView> row = blank_tuple(fields_);
    // Strings, blobs and JSON are for `from_json` to read and check, under the file's own names.
    Definition verbatim;
    for (const Member& member : members_) {
      const Field& field = fields_[member.position];
      if (has_bytes(field.type))
        verbatim.fields.push_back({member.name, field.type, field.required});
    }
    for_each_tuple(verbatim, [&](const Tuple& tuple, std::uint64_t line) {
      for (FieldView& field : row) field.value = {};
      for (std::size_t at = 0, size = tuple.size(); at < size; ++at) {
        const auto [name, value] = tuple.field(at);
        const Member* const member = find_member(name, at);
        if (member == nullptr) fail("line {}: {}", line, no_such_field(name, fields_));
        if (is_null(value)) continue;
        FieldView& field = row[member->position];
        if (!field.value.is_null()) {
          throw Flaw("line {}: {} is given twice", line, quote_name(field.name));
        }
        field.value = value_of(value, *member, line);
      }
      visit(row, line);
      return true;
    });
  }

 private:
  /// One of the names in the file's objects.
  struct Member {
    std::string name;
    /// Of its field.
    std::size_t position;
    ColumnSurvey strings;
    /// What holds all its values but the strings.
    Type type = Type::null;
    /// Whether any string is more than a sign for a missing value.
    bool has_words = false;
    bool has_inexact_integer = false;
    Reading reading{};
  };

  Member* find_member(std::string_view name, std::size_t guess) {
    const auto is_it = [&](const Member& member) { return same_word(member.name, name); };
    if (guess < members_.size() && is_it(members_[guess])) return &members_[guess];
    const auto found = std::ranges::find_if(members_, is_it);
    return found == members_.end() ? nullptr : &*found;
  }

  Member& add_member(std::string_view name, std::uint64_t line) {
    if (members_.size() == max_fields) {
      throw Flaw("line {}: a space has at most {} fields", line, max_fields);
    }
    std::size_t position = members_.size();
    std::optional<Type> type;
    if (!declared_.empty()) {
      const Field* const field = field_for(name, declared_);
      if (field == nullptr) throw Flaw("line {}: {}", line, no_such_field(name, declared_));
      position = static_cast<std::size_t>(field - declared_.data());
      type = field->type;
    }
    ColumnSurvey strings(std::string(name), type, options_, ',');
    if (!type) strings.infer_only_times();
    return members_.emplace_back(std::string(name), position, std::move(strings));
  }

  void observe(Member& member, ValueView value, std::uint64_t line) const {
    if (is_null(value)) return;
    if (value.type() == Type::text) {
      member.has_words |= !is_absent(value.bytes());
      member.strings.observe(without_spaces(value.bytes()), line);
    } else {
      member.type = common_type(member.type, value.type());
      member.has_inexact_integer |=
          value.type() == Type::integer && exactly_as(Type::real, value).is_null();
    }
  }

  Plan plan() {
    std::set<Style> proven;
    for (const Member& member : members_) {
      proven.insert(member.strings.proven_style().value_or(Style::plain));
    }
    Plan plan{declared_};
    for (Member& member : members_) {
      member.reading = conclude(member, proven);
      if (declared_.empty()) plan.fields.push_back({member.name, member.reading.type});
      if (!member.reading.remark.empty()) plan.remarks.push_back(member.reading.remark);
    }
    fields_ = plan.fields;
    return plan;
  }

  Reading conclude(const Member& member, const std::set<Style>& proven) const {
    if (!declared_.empty() || member.type == Type::null) return member.strings.conclude(proven);
    const auto as_json = [&](std::string_view reason) {
      return Reading{
          Type::json, {}, fmt::format("{} has {}, so it is JSON", quote_name(member.name), reason)};
    };
    if (member.type == Type::real && member.has_inexact_integer) {
      return as_json("fractions, and whole numbers that a DOUBLE can't hold exactly");
    }
    if (member.type != Type::json && member.has_words) {
      return as_json(fmt::format("strings among values of the type {}", to_string(member.type)));
    }
    return {member.type};
  }

  bool is_null(ValueView value) const {
    return value.is_null() || std::ranges::any_of(options_.null_words, [&](const auto& word) {
             return value.type() == Type::text
                        ? value.bytes() == word
                        : to_json(value) == word || to_json(value) == to_json(ValueView(word));
           });
  }

  ValueView value_of(ValueView value, const Member& member, std::uint64_t line) const {
    const Reading& reading = member.reading;
    if (value.type() == reading.type) return value;
    if (value.type() == Type::text) {
      if (!declared_.empty() || reader_for(reading.type) == read_time || is_absent(value.bytes())) {
        return reading.read(value.bytes(), line, member.name);
      }
    } else if (const ValueView same = exactly_as(reading.type, value); !same.is_null()) {
      return same;
    }
    fail("{}", misfit(line, member.name, to_text(value), reading.type));
  }

  /// Visits the tuples until `visit` returns false.
  template <class VisitTuple>
  void for_each_tuple(const Definition& verbatim, const VisitTuple& visit) {
    source_.rewind();
    Lines lines([&] { return source_.read(); });
    while (const auto text = lines.next()) {
      const std::uint64_t line = lines.number();
      if (line < options_.first_line.value_or(0)) continue;
      if (line > options_.last_line.value_or(line)) return;
      if (!visit(parse(*text, line, verbatim), line)) return;
    }
  }

  Tuple parse(std::string_view text, std::uint64_t line, const Definition& verbatim) const {
    try {
      return from_json(text, verbatim);
    } catch (const Error& error) {
      if (auto tuple = parse_as_declared(text)) return std::move(*tuple);
      if (!is_utf8(text)) throw Flaw("line {}: it is not UTF-8; give the file's --encoding", line);
      if (!without_spaces(text).starts_with('{')) {
        throw Flaw(
            "line {}: {} is not a JSON object. If it is no data, see --first-line and "
            "--last-line",
            line, excerpt(text));
      }
      if (!declared_.empty() || !from_text(Type::json, text)) {
        throw Flaw("line {}: {}", line, error.what());
      }
      fail("line {}: {}", line, error.what());
    }
  }

  // Only as a DOUBLE can a whole number beyond 64 bits be read.
  std::optional<Tuple> parse_as_declared(std::string_view text) const {
    if (declared_.empty()) return std::nullopt;
    try {
      return from_json(text, {"", declared_});
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  Source& source_;
  const FileOptions& options_;
  const std::vector<Field>& declared_;
  std::vector<Member> members_;
  std::vector<Field> fields_;
};

}  // namespace

std::unique_ptr<TupleFile> open_json_lines(Source& source, const FileOptions& options,
                                           const std::vector<Field>& declared) {
  if (options.delimiter || options.header_line || options.has_quotes ||
      options.skips_repeated_header) {
    fail("this is JSON Lines, which takes no flags about delimiters, quotes or headers");
  }
  return std::make_unique<JsonFile>(source, options, declared);
}

}  // namespace tuplegrid::cli
