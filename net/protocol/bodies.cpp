#include "net/protocol/bodies.h"

#include <fmt/format.h>

#include "engine/definition_codec.h"

namespace tuplegrid::net {
namespace {

template <class Enum>
Enum read_enum(engine::Reader& reader, Enum last) {
  const auto value = reader.get<Enum>();
  if (value > last) throw Error(ErrorCode::protocol, "a request has an unknown option");
  return value;
}

void append_indexes(engine::Buffer& out, const std::vector<Index>& indexes) {
  out.append_sized(engine::encode_definition({{}, {}, {}, {.indexes = indexes}}));
}

std::vector<Index> read_indexes(engine::Reader& reader) {
  return engine::decode_definition(reader.take_sized()).options.indexes;
}

}  // namespace

engine::Buffer Hello::encode() const {
  engine::Buffer out;
  out.put(protocol_version);
  out.put(session);
  out.put(shard);
  out.put(generation);
  out.append_sized(group);
  out.put(member);
  for (const std::string* text : {&session_key, &user, &secret}) out.append_sized(*text);
  return out;
}

Hello Hello::decode(std::string_view bytes) {
  engine::Reader reader(bytes);
  if (const auto version = reader.get<std::uint32_t>(); version != protocol_version) {
    throw Error(
        ErrorCode::protocol,
        fmt::format("the client speaks version {} of the protocol, and the server version {}",
                    version, protocol_version));
  }
  return {reader.get<engine::SessionId>(),  reader.get<ShardId>(),
          reader.get<std::uint32_t>(),      std::string(reader.take_sized()),
          reader.get<MemberId>(),           std::string(reader.take_sized()),
          std::string(reader.take_sized()), std::string(reader.take_sized())};
}

engine::Buffer Welcome::encode() const {
  engine::Buffer out;
  out.put(*this);
  return out;
}

Welcome Welcome::decode(std::string_view bytes) {
  const auto welcome = engine::Reader(bytes).get<Welcome>();
  if (welcome.shard_count > 0 && welcome.shard_count <= engine::partition_count) return welcome;
  throw Error(ErrorCode::protocol, "its answer is malformed");
}

engine::Buffer Selection::encode() const {
  engine::Buffer out;
  out.put(kind);
  out.put(scope);
  out.put(conflate);
  out.put(limit);
  out.put(!bookmarks.empty());
  for (const std::uint64_t bookmark : bookmarks) out.put(bookmark);
  out.append_sized(order_by);
  out.append_sized(filter.text);
  for (const ValueView value : filter.parameters) {
    out.put(value.type());
    has_bytes(value.type()) ? out.append_sized(value.bytes()) : out.put(value.number());
  }
  if (out.size() <= default_max_tuple_bytes) return out;
  throw Error(ErrorCode::too_large, fmt::format("a filter and its parameters are past {} MiB",
                                                default_max_tuple_bytes >> 20));
}

Selection Selection::decode(std::string_view bytes) {
  engine::Reader reader(bytes);
  Selection selection;
  selection.kind = read_enum(reader, browser::BrowserKind::lock);
  selection.scope = read_enum(reader, TimeScope::snapshot);
  selection.conflate = reader.get<std::uint8_t>() != 0;
  selection.limit = reader.get<std::uint64_t>();
  selection.bookmarks.resize(reader.get<std::uint8_t>() != 0 ? engine::partition_count : 0);
  for (std::uint64_t& bookmark : selection.bookmarks) bookmark = reader.get<std::uint64_t>();
  selection.order_by = reader.take_sized();
  selection.filter.text = reader.take_sized();
  while (!reader.empty()) {
    const Type type = read_enum(reader, Type::json);
    selection.filter.parameters.emplace_back(
        has_bytes(type) ? ValueView::of_bytes(type, reader.take_sized())
                        : ValueView::of_number(type, reader.get<std::int64_t>()));
  }
  return selection;
}

engine::Buffer AlterationOf::encode() const {
  engine::Buffer out;
  out.append_sized(space);
  out.append_sized(alteration.add_fields);
  append_indexes(out, alteration.add_indexes);
  append_indexes(out, alteration.drop_indexes);
  return out;
}

AlterationOf AlterationOf::decode(std::string_view bytes) {
  engine::Reader reader(bytes);
  return {std::string(reader.take_sized()),
          {std::string(reader.take_sized()), read_indexes(reader), read_indexes(reader)}};
}

void append_member(engine::Buffer& out, const MemberInfo& member) {
  out.put(member.id);
  out.put(member.is_client);
  out.append_sized(member.address);
  out.append_sized(member.host);
  out.put(member.is_leaving);
  out.put(member.primaries);
  out.put(member.backups);
  out.put<std::uint32_t>(member.groups.size());
  for (const std::string& group : member.groups) out.append_sized(group);
}

MemberInfo read_member(engine::Reader& reader) {
  MemberInfo member{.id = reader.get<std::uint64_t>(),
                    .is_client = reader.get<std::uint8_t>() != 0,
                    .address = std::string(reader.take_sized()),
                    .host = std::string(reader.take_sized()),
                    .is_leaving = reader.get<std::uint8_t>() != 0,
                    .primaries = reader.get<std::size_t>(),
                    .backups = reader.get<std::size_t>()};
  for (auto left = reader.get<std::uint32_t>(); left > 0; --left)
    member.groups.emplace_back(reader.take_sized());
  return member;
}

engine::Buffer encode_status(const GridStatus& status) {
  engine::Buffer out;
  out.append_sized(status.trouble);
  out.put<std::uint32_t>(status.members.size());
  for (const MemberInfo& member : status.members) append_member(out, member);
  for (const GroupStatus& group : status.groups) {
    out.append_sized(group.name);
    out.put(group.backups);
    for (const std::size_t count :
         {group.seeders, group.without_backup, group.in_transfer, group.unavailable})
      out.put(count);
  }
  return out;
}

GridStatus decode_status(std::string_view bytes) {
  engine::Reader reader(bytes);
  GridStatus status{{}, {}, std::string(reader.take_sized())};
  for (auto left = reader.get<std::uint32_t>(); left > 0; --left)
    status.members.push_back(read_member(reader));
  const auto count = [&] { return reader.get<std::size_t>(); };
  while (!reader.empty()) {
    status.groups.push_back({std::string(reader.take_sized()), reader.get<unsigned>(), count(),
                             count(), count(), count()});
  }
  return status;
}

void SpaceCount::append_to(engine::Buffer& out) const {
  out.append_sized(definition);
  for (const std::uint64_t count : {entries, delayed, locked, undeliverable, bytes, changes})
    out.put(count);
}

SpaceCount SpaceCount::read(engine::Reader& reader) {
  const auto count = [&] { return reader.get<std::uint64_t>(); };
  return {reader.take_sized(), count(), count(), count(), count(), count(), count()};
}

}  // namespace tuplegrid::net
