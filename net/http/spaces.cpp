// What there is: spaces and members.

#include <algorithm>

#include "net/http/routes.h"

namespace tuplegrid::http {
namespace {

constexpr std::pair<std::string_view, Eviction> evictions[] = {{"none", Eviction::none},
                                                               {"lru", Eviction::lru}};

Json names_of(const std::vector<std::string>& names) { return json_array(names); }

ValueView unless_empty(const std::string& text) {
  return text.empty() ? ValueView() : ValueView(text);
}

std::int64_t in_milliseconds(Duration duration) { return duration / std::chrono::milliseconds(1); }

Tuple describe_options(const SpaceOptions& options) {
  const auto indexes_of = [&](IndexKind kind) {
    std::vector<Json> indexes;
    for (const Index& index : options.indexes) {
      if (index.kind == kind) indexes.push_back(names_of(index.fields));
    }
    return json_array(indexes);
  };
  // Not a Tuple, whose names would ignore case.
  std::vector<std::string> labels;
  for (const auto& [name, value] : options.labels) {
    labels.push_back(fmt::format("{}:{}", ValueView(name), ValueView(value)));
  }
  return {{"indexes", indexes_of(IndexKind::ordered)},
          {"hash_indexes", indexes_of(IndexKind::hash)},
          {"group", options.group},
          {"volatile", options.is_volatile},
          {"distribute_by", names_of(options.distribute_by)},
          {"labels", Json{fmt::format("{{{}}}", fmt::join(labels, ","))}},
          {"ttl_ms", options.ttl ? ValueView(in_milliseconds(*options.ttl)) : ValueView()},
          {"capacity", options.capacity},
          {"evict", evictions[static_cast<std::size_t>(options.evict)].first},
          {"max_deliveries", options.max_deliveries},
          {"dead_letter", unless_empty(options.dead_letter)},
          {"back_off_ms", in_milliseconds(options.back_off)},
          {"max_back_off_ms", in_milliseconds(options.max_back_off)},
          {"serial_by", unless_empty(options.serial_by)}};
}

Tuple describe_field(const Field& field) {
  return {{"name", field.name}, {"type", to_string(field.type)}, {"required", field.required}};
}

Tuple describe_space(const SpaceInfo& space) {
  const Definition& definition = space.definition;
  return {{"name", definition.name},
          {"fields", json_array(definition.fields, describe_field)},
          {"key", names_of(definition.key)},
          {"options", json_object(describe_options(definition.options))},
          {"entries", space.entries},
          {"ready", space.ready},
          {"delayed", space.delayed},
          {"locked", space.locked},
          {"undeliverable", space.undeliverable},
          {"bytes", space.bytes},
          {"changes", space.changes}};
}

Tuple describe_member(const MemberInfo& member) {
  return {{"id", fmt::format("{:016x}", member.id)},
          {"address", member.address},
          {"host", member.host},
          {"groups", names_of(member.groups)},
          {"leaving", member.is_leaving},
          {"primaries", member.primaries},
          {"backups", member.backups}};
}

Tuple describe_group(const GroupStatus& group) {
  return {{"name", group.name},
          {"backups", group.backups},
          {"seeders", group.seeders},
          {"without_backup", group.without_backup},
          {"in_transfer", group.in_transfer},
          {"unavailable", group.unavailable}};
}

std::string require_text(ValueView value, std::string_view name) {
  if (value.type() != Type::text)
    refuse_argument("{} holds text, not {:.60}", name, to_json(value));
  return std::string(value.bytes());
}

std::vector<std::string> read_names(const std::vector<Value>& values, std::string_view name) {
  std::vector<std::string> names;
  for (const Value& value : values) names.push_back(require_text(value, name));
  return names;
}

SpaceOptions read_space_options(const Options& given) {
  SpaceOptions options{.is_volatile = given.flag("volatile"),
                       .distribute_by = read_names(given.list("distribute_by"), "distribute_by"),
                       .ttl = given.milliseconds("ttl_ms"),
                       .capacity = given.count("capacity"),
                       .evict = given.choice<Eviction>("evict", evictions),
                       .max_deliveries = given.count("max_deliveries", 0, UINT32_MAX),
                       .dead_letter = given.text("dead_letter"),
                       .serial_by = given.text("serial_by")};
  options.group = given.text("group", options.group);
  options.back_off = given.milliseconds("back_off_ms").value_or(options.back_off);
  options.max_back_off = given.milliseconds("max_back_off_ms").value_or(options.max_back_off);
  for (const auto& [name, kind] :
       {std::pair("indexes", IndexKind::ordered), std::pair("hash_indexes", IndexKind::hash)}) {
    for (const Value& index : given.list(name)) {
      options.indexes.push_back({read_names(json_values(to_json(index), "an index"), name), kind});
    }
  }
  if (const auto json = given.value("labels", Type::json)) {
    const Tuple labels = from_json(json->view().bytes());
    for (std::size_t at = 0; at < labels.size(); ++at) {
      options.labels.emplace(labels.field(at).name, require_text(labels.field(at).value, "labels"));
    }
  }
  return options;
}

void answer_with_space(const Call& call, const std::string& name) {
  for (const SpaceInfo& space : call.grid().spaces()) {
    if (space.definition.name == name) return call.answer(describe_space(space));
  }
  throw Error(ErrorCode::no_such_space, fmt::format("the space {} was dropped", name));
}

}  // namespace

void require_every_partition(const GridStatus& status) {
  for (const GroupStatus& group : status.groups) {
    if (group.unavailable == 0) continue;
    throw Error(ErrorCode::unavailable, fmt::format("{} partitions of the group {} are unavailable",
                                                    group.unavailable, group.name));
  }
}

void list_spaces(const Call& call) {
  require_every_partition(call.grid().status());
  call.answer({{"spaces", json_array(call.grid().spaces(), describe_space)}});
}

void create_space(const Call& call) {
  const Options& given = call.options;
  const std::string name = given.text("name");
  call.grid().create(name, given.text("fields"), read_space_options(given));
  answer_with_space(call, name);
}

void show_space(const Call& call) { answer_with_space(call, call.space().name()); }

void drop_space(const Call& call) {
  call.grid().drop(call.subject());
  call.answer_nothing();
}

void list_members(const Call& call) {
  GridStatus status = call.grid().status();
  std::erase_if(status.members, std::mem_fn(&MemberInfo::is_client));
  // A server that is in no cluster is known by no address.
  if (status.members.size() == 1 && status.members[0].address.empty()) {
    status.members[0].address = call.services.server.address();
  }
  call.answer({{"members", json_array(status.members, describe_member)},
               {"groups", json_array(status.groups, describe_group)},
               {"trouble", unless_empty(status.trouble)}});
}

}  // namespace tuplegrid::http
