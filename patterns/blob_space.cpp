// A blob's properties are one JSON object, in which a missing member reads as NULL. An indexed
// property also has a typed field of its own, which selectors use instead.

#include "tuplegrid/patterns/blob_space.h"

#include <cmath>
#include <set>

#include "patterns/browser_pool.h"
#include "patterns/layout.h"
#include "patterns/packing.h"
#include "patterns/selector.h"
#include "tuplegrid/text.h"

namespace tuplegrid::patterns {
namespace {

constexpr std::string_view blobs_kind = "blobs";
const std::string indexed_prefix = "property ";
constexpr std::size_t max_name_bytes = 100;

/// The name in the form in which it is stored.
std::string property_name(std::string_view name, ErrorCode refusal) {
  // JSON paths have no way to spell the others.
  if (!name.empty() && name.size() <= max_name_bytes && name[0] != '$' && !name.contains('"')) {
    return folded(name);
  }
  throw Error(refusal, fmt::format("a property's name has 1 to {} bytes, no double quote and no "
                                   "leading $, unlike {:.40?}",
                                   max_name_bytes, name));
}

void check_type(std::string_view name, Type type, ErrorCode refusal) {
  if (type >= Type::boolean && type <= Type::text) return;
  throw Error(refusal, fmt::format("the property {:?} is {}, not BOOLEAN, INTEGER, DOUBLE or TEXT",
                                   name, to_string(type)));
}

/// Null if it has none.
const char* flaw_of_property(ValueView value) {
  if (value.type() == Type::real && std::isnan(value.real())) return "is NaN";
  // SQLite ends a JSON string there, so a selector would take it for a shorter one.
  const bool has_nul = value.type() == Type::text && value.bytes().contains('\0');
  return has_nul ? "has a NUL byte" : nullptr;
}

Definition blob_definition(std::string_view name, const BlobOptions& options) {
  if (options.labels.contains(pattern_label)) {
    throw Error(ErrorCode::invalid_definition, "the label " + pattern_label + " is reserved");
  }
  std::vector<Field> fields{
      lane_field, {"bytes", Type::blob, true}, {"properties", Type::json, true}};
  std::vector<Index> indexes;
  for (const auto& [property, type] : options.indexed) {
    check_type(property, type, ErrorCode::invalid_definition);
    fields.push_back(
        {indexed_prefix + property_name(property, ErrorCode::invalid_definition), type});
    indexes.push_back({{fields.back().name}});
  }
  return define(blobs_kind, name, std::move(fields), {},
                {.indexes = std::move(indexes),
                 .is_volatile = options.is_volatile,
                 .distribute_by = {lane_field.name},
                 .labels = options.labels});
}

BlobOptions options_in(const Definition& definition) {
  BlobOptions options{.is_volatile = definition.options.is_volatile,
                      .labels = definition.options.labels};
  options.labels.erase(pattern_label);
  for (const Field& field : definition.fields) {
    if (!field.name.starts_with(indexed_prefix)) continue;
    options.indexed[field.name.substr(indexed_prefix.size())] = field.type;
  }
  return options;
}

Filter filter_of(const Filter& selector, const BlobOptions& options) {
  const auto spell = [&](const std::string& name) {
    if (options.indexed.contains(name)) return quote_name(indexed_prefix + name);
    std::string access = "(properties ->> '";
    for (const char byte : property_name(name, ErrorCode::invalid_filter)) {
      access.append(byte == '\'' ? 2 : 1, byte);
    }
    return access + "')";
  };
  return {respell_properties(selector.text, spell), selector.parameters};
}

/// Runs a call with the selector as a filter. The grid's complaint counts characters in that.
template <class Call>
auto with_filter(const Filter& selector, const BlobOptions& options, const Call& call) {
  const Filter filter = filter_of(selector, options);
  try {
    return call(filter);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_filter) throw;
    throw Error(error.code(),
                fmt::format("{}; the selector was read as {:.200?}", error.what(), filter.text));
  }
}

void append_property(std::string& json, const std::string& name, ValueView value) {
  append_json(json, ValueView(name));
  json += ':';
  const std::size_t start = json.size();
  append_json(json, value);
  // Or a whole DOUBLE would come back as an INTEGER.
  if (value.type() == Type::real && json.find_first_of(".eE\"", start) == std::string::npos) {
    json += ".0";
  }
}

}  // namespace

BlobSpace::BlobSpace(const Grid& grid, std::string_view name, const BlobOptions& options)
    : BlobSpace(grid.create(blob_definition(name, options))) {}

BlobSpace::BlobSpace(Space space, const Definition& definition)
    : space_(std::move(space)),
      name_(definition.name.substr(blobs_kind.size() + 1)),
      options_(std::make_shared<BlobOptions>(options_in(definition))),
      browsers_(std::make_shared<BrowserPool<Entry>>()) {}

std::vector<BlobSpace> BlobSpace::find(const Grid& grid, const BlobSearch& search) {
  Labels labels = search.labels;
  if (!labels.emplace(pattern_label, blobs_kind).second) return {};
  const std::string prefix = fmt::format("{}:", blobs_kind);
  std::vector<BlobSpace> found;
  for (const SpaceInfo& info : grid.spaces(labels)) {
    const Definition& definition = info.definition;
    if (!definition.name.starts_with(prefix)) continue;
    if (search.name && definition.name != prefix + *search.name) continue;
    if (search.is_volatile && definition.options.is_volatile != *search.is_volatile) continue;
    if (std::optional<Space> space = grid.find(definition.name)) {
      found.push_back({std::move(*space), definition});
    }
  }
  return found;
}

Filter BlobSpace::having(TupleView properties) {
  const Tuple wanted(properties);
  Filter selector;
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    const auto [name, value] = wanted.field(at);
    selector.text += fmt::format(R"({}"{}" {})", at > 0 ? " AND " : "",
                                 property_name(name, ErrorCode::invalid_filter),
                                 value.is_null() ? "IS NULL" : "= ?");
    if (!value.is_null()) selector.parameters.emplace_back(value);
  }
  return selector;
}

void BlobSpace::put(std::string_view bytes, TupleView properties) const {
  if (properties.size() > max_fields) {
    throw Error(ErrorCode::too_large, fmt::format("a blob has at most {} properties", max_fields));
  }
  std::vector<FieldView> room(properties.size());
  const FieldView* const given = properties.fields(room.data());
  std::set<std::string> field_names;
  std::vector<FieldView> fields{lane_of(space_), {"bytes", ValueView::of_bytes(Type::blob, bytes)}};
  Json json{"{"};
  for (std::size_t at = 0; at < properties.size(); ++at) {
    const ValueView value = given[at].value;
    if (value.is_null()) continue;
    const std::string name = property_name(given[at].name, ErrorCode::invalid_tuple);
    check_type(name, value.type(), ErrorCode::invalid_tuple);
    const auto [field_name, is_new] = field_names.insert(indexed_prefix + name);
    if (const char* const flaw = is_new ? flaw_of_property(value) : "is given twice") {
      throw Error(ErrorCode::invalid_tuple, fmt::format("the property {:?} {}", name, flaw));
    }
    if (options_->indexed.contains(name)) fields.push_back({*field_name, value});
    if (field_names.size() > 1) json.text += ',';
    append_property(json.text, name, value);
  }
  json.text += '}';
  fields.push_back({"properties", json});
  space_.put(fields);
}

std::optional<BlobItem> BlobSpace::take(const Filter& selector, Duration timeout) const {
  Packed identity;
  pack(identity, selector.text);
  for (const Value& parameter : selector.parameters) pack(identity, parameter);
  const auto open = [&] {
    return with_filter(selector, *options_,
                       [&](const Filter& filter) { return space_.take_browser(filter); });
  };
  const std::optional<Entry> entry =
      browsers_->next({identity.data(), identity.size()}, open, timeout);
  if (!entry) return std::nullopt;
  const Tuple& blob = entry->tuple();
  return BlobItem{blob.get<std::string>("bytes"), from_json(blob["properties"].bytes())};
}

std::uint64_t BlobSpace::count(const Filter& selector) const {
  return with_filter(selector, *options_,
                     [&](const Filter& filter) { return space_.count(filter); });
}

}  // namespace tuplegrid::patterns
