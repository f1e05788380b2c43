#include "net/cluster/topology.h"

namespace tuplegrid::net {
namespace {

/// Comes first in each record, and rises with any change to their layout.
constexpr std::uint8_t record_format = 1;

engine::Buffer begin_record() {
  engine::Buffer out;
  out.put(record_format);
  return out;
}

engine::Reader open_record(std::string_view bytes) {
  engine::Reader reader(bytes);
  if (reader.get<std::uint8_t>() == record_format) return reader;
  throw Error(ErrorCode::protocol, "a record of the cluster is of another release's format");
}

void require(bool is_sound) {
  if (!is_sound) throw Error(ErrorCode::protocol, "a record of the cluster is malformed");
}

std::string read_text(engine::Reader& reader) { return std::string(reader.take_sized()); }
bool read_flag(engine::Reader& reader) { return reader.get<std::uint8_t>() != 0; }

ShardId read_shard_count(engine::Reader& reader) {
  const auto count = reader.get<ShardId>();
  require(count > 0 && count <= engine::partition_count);
  return count;
}

void append_ids(engine::Buffer& out, const MemberIds& ids) {
  out.put<std::uint8_t>(ids.size());
  for (const MemberId id : ids) out.put(id);
}

MemberIds read_ids(engine::Reader& reader, const PartitionTable& table) {
  MemberIds ids(reader.get<std::uint8_t>());
  for (MemberId& id : ids) require(table.holders.contains(id = reader.get<MemberId>()));
  return ids;
}

}  // namespace

std::string MemberRecord::encode() const {
  engine::Buffer out = begin_record();
  out.put(id);
  out.append_sized(address);
  out.append_sized(host);
  out.put(shards);
  out.put(has_folder);
  out.put(is_leaving);
  for (const auto& [group, data] : seeds) out.append_sized(group), out.put(data);
  return std::string(out.view());
}

MemberRecord MemberRecord::decode(std::string_view bytes) {
  engine::Reader reader = open_record(bytes);
  MemberRecord record{reader.get<MemberId>(),   read_text(reader), read_text(reader),
                      read_shard_count(reader), read_flag(reader), read_flag(reader)};
  while (!reader.empty()) {
    const std::string group = read_text(reader);
    record.seeds[group] = reader.get<DataId>();
  }
  return record;
}

MemberId PartitionTable::in_sync_with(DataId data, const Placement& placement) const {
  for (const MemberId member : placement.in_sync) {
    if (holders.at(member).data == data) return member;
  }
  return 0;
}

std::string PartitionTable::encode() const {
  engine::Buffer out = begin_record();
  out.put(revision);
  out.put(epoch);
  out.put(version_epoch);
  out.put(era);
  out.put(backups);
  out.put<std::uint32_t>(holders.size());
  for (const auto& [member, holder] : holders) {
    out.put(member);
    out.put(holder.data);
    out.append_sized(holder.address);
    out.append_sized(holder.host);
    out.put(holder.shards);
    out.put(holder.has_folder);
    out.put(holder.is_seeder);
  }
  for (const Placement& placement : placements) {
    out.put(placement.epoch);
    out.put(placement.failover_epoch);
    out.put(placement.plan);
    append_ids(out, placement.in_sync);
    append_ids(out, placement.target);
  }
  return std::string(out.view());
}

PartitionTable PartitionTable::decode(std::string_view bytes) {
  engine::Reader reader = open_record(bytes);
  PartitionTable table;
  table.revision = reader.get<std::uint64_t>();
  table.epoch = reader.get<engine::Epoch>();
  table.version_epoch = reader.get<engine::Epoch>();
  table.era = reader.get<std::uint64_t>();
  table.backups = reader.get<unsigned>();
  require(table.backups <= max_backups);
  for (auto left = reader.get<std::uint32_t>(); left > 0; --left) {
    const auto member = reader.get<MemberId>();
    table.holders[member] = {reader.get<DataId>(),     read_text(reader), read_text(reader),
                             read_shard_count(reader), read_flag(reader), read_flag(reader)};
  }
  for (Placement& placement : table.placements) {
    placement = {reader.get<engine::Epoch>(), reader.get<engine::Epoch>(),
                 reader.get<std::uint32_t>(), read_ids(reader, table), read_ids(reader, table)};
  }
  return table;
}

const PartitionTable& Topology::table(std::string_view group) const {
  static const PartitionTable& none = *new PartitionTable();
  const auto found = tables.find(group);
  return found != tables.end() ? *found->second : none;
}

std::vector<MemberInfo> Topology::member_infos() const {
  std::map<MemberId, MemberInfo> infos;
  for (const auto& [id, member] : members) {
    MemberInfo& info = infos[id] = {
        .id = id, .address = member.address, .host = member.host, .is_leaving = member.is_leaving};
    for (const auto& [group, data] : member.seeds) info.groups.push_back(group);
  }
  for (const auto& [group, table] : tables) {
    for (const Placement& placement : table->placements) {
      for (const MemberId member : placement.in_sync) {
        if (const auto info = infos.find(member); info != infos.end())
          ++(member == placement.primary() ? info->second.primaries : info->second.backups);
      }
    }
  }
  std::vector<MemberInfo> listed;
  listed.reserve(infos.size());
  for (auto& [id, info] : infos) listed.push_back(std::move(info));
  std::ranges::sort(listed, {}, &MemberInfo::address);
  return listed;
}

std::uint64_t Topology::stamp() const {
  std::uint64_t sum = 1;
  for (const auto& [group, table] : tables) sum += table->revision;
  return sum;
}

std::string Topology::encode(For use) const {
  engine::Buffer out = begin_record();
  out.put(grid);
  out.append_sized((use == For::folder ? *catalog : Catalog()).encode());
  for (const auto& [group, table] : tables)
    out.append_sized(group), out.append_sized(table->encode());
  return std::string(out.view());
}

Topology Topology::decode(std::string_view bytes) {
  engine::Reader reader = open_record(bytes);
  Topology topology{reader.get<std::uint64_t>(),
                    {},
                    std::make_shared<Catalog>(Catalog::decode(reader.take_sized()))};
  while (!reader.empty()) {
    const std::string group = read_text(reader);
    topology.tables[group] =
        std::make_shared<PartitionTable>(PartitionTable::decode(reader.take_sized()));
  }
  return topology;
}

}  // namespace tuplegrid::net
