#include "tests/simulator/cluster.h"

namespace tuplegrid::simulator {
namespace {

using engine::PartitionId;

std::string describe(const Letter& letter) {
  engine::Reader reader(letter.bytes);
  if (letter.kind() == net::PeerMessage::changes) {
    const auto header = reader.get<net::StreamHeader>();
    return fmt::format("changes {}.{} of table {}, {} bytes", header.stream, header.sequence,
                       header.table_revision, reader.rest().size());
  }
  if (letter.kind() == net::PeerMessage::acknowledgement) {
    const auto answer = reader.get<net::Acknowledgement>();
    return fmt::format("stream {} received {}, safe {}, {} diverged", answer.stream,
                       answer.received, answer.safe, answer.diverged.count());
  }
  if (letter.kind() == net::PeerMessage::probe) return "probe";
  constexpr std::array kinds{"prepare", "vote", "finish", "done", "inquire"};
  const auto ballot = net::Ballot::decode(letter.bytes);
  return fmt::format("{} {:04x} from {} to {}, intent {:x}",
                     kinds.at(static_cast<int>(ballot.kind)), ballot.attempt & 0xffff,
                     ballot.from.partition, ballot.to.partition, ballot.intent);
}

/// What one member has of one partition.
struct Copy {
  std::size_t entries = 0;
  std::uint64_t digest = 0;
  Version position = 0;

  bool operator==(const Copy&) const = default;
};

}  // namespace

Cluster::Cluster(World& world, const Shape& shape) : world_(world), shape_(shape) {
  network_.weather().latency = shape.latency;
  for (unsigned count = 0; count < shape.members; ++count) start(add_machine());
}

std::vector<std::string> Cluster::groups() const { return machines_.front().groups; }

Machine& Cluster::add_machine() {
  Machine& machine = machines_.emplace_back();
  machine.site = machines_.size();
  machine.address = std::to_string(machine.site);
  machine.shards = 1 + world_.below(shape_.most_shards);
  machine.groups = {std::string(default_group)};
  if (shape_.has_second_group && (machine.site == 1 || world_.one_in(2)))
    machine.groups.push_back(second_group);
  if (shape_.has_folders) machine.folder.emplace();
  machine.sync_time = shape_.sync_time;
  return machine;
}

void Cluster::start(Machine& machine) {
  if (machine.member) return;
  machine.has_lost_power = false;
  machine.member = std::make_unique<Member>(*this, machine);
  world_.trace("{} starts as {:04x}", machine.address, machine.member->id() & 0xffff);
}

void Cluster::kill(Machine& machine) {
  if (!machine.member) return;
  world_.trace("{} ends", machine.address);
  const net::MemberId id = machine.member->id();
  machine.member.reset();
  // Those that had a connection to it find out at once.
  for (const Machine& other : machines_) {
    if (other.member && !machine.has_lost_power && !world_.one_in(4))
      tell_of_refusal(*other.member, machine.site, id);
  }
}

void Cluster::tell_of_refusal(Member& caller, Site site, net::MemberId member) {
  const Site own = caller.process().site;
  if (!network_.connects(own, site)) return;
  world_.after(2 * network_.delay({own, site}), caller.process(),
               [&caller, member] { caller.on_refused(member); });
}

void Cluster::send(Letter letter, const std::string& address) {
  Machine& source = machines_[letter.sender.process().site - 1];
  Machine& target = machine_at(address);
  world_.digest(letter.bytes);
  if (world_.is_traced()) {
    world_.trace("{}.{} > {}.{} {}: {}", source.address, letter.from.shard, address,
                 letter.to.shard, letter.to.group, describe(letter));
  }
  if (taps_.letter && !taps_.letter(letter)) return;
  std::erase_if(ambushes_, [&](const Ambush& ambush) {
    if (!ambush.test(letter)) return false;
    world_.after(no_wait, [&, strike = ambush.strike] { strike(source, target); });
    return true;
  });
  if (!target.member || target.member->id() != letter.to.member) {
    if (!target.has_lost_power) tell_of_refusal(letter.sender, target.site, letter.to.member);
  } else if (Driver* const driver = target.member->driver(letter.to.group, letter.to.shard)) {
    network_.scatter(source.site, target.member->process(),
                     [driver, bytes = std::move(letter.bytes)] { driver->receive(bytes); });
  }
}

void Cluster::ambush(LetterTest test, std::function<void(Machine&, Machine&)> strike) {
  ambushes_.push_back({std::move(test), std::move(strike)});
}

bool Cluster::can_spare_folder(const Machine& machine) const {
  if (etcd_.has_swaps_under_way()) return false;
  for (const auto& [group, table] : etcd_.topology().tables) {
    std::set<net::DataId> others;
    for (const Machine& other : machines_) {
      if (&other != &machine && other.folder && other.folder->journals.contains(group))
        others.insert(other.folder->journals.at(group).data);
    }
    const auto is_elsewhere = [&holders = table->holders, &others](net::MemberId member) {
      return others.contains(holders.at(member).data);
    };
    for (const net::Placement& placement : table->placements) {
      if (std::ranges::none_of(placement.in_sync, is_elsewhere)) return false;
    }
  }
  return true;
}

std::string Cluster::why_unsettled() {
  const net::Topology& topology = etcd_.topology();
  for (const std::string& group : groups()) {
    const net::PartitionTable& table = topology.table(group);
    std::size_t seeders = 0;
    for (const Machine& machine : machines_) {
      if (!machine.member && machine.is_retired) continue;
      if (!machine.member || !machine.member->has_joined() || machine.member->is_leaving() ||
          !topology.members.contains(machine.member->id()))
        return fmt::format("{} is no member", machine.address);
      if (!machine.member->groups().contains(group)) continue;
      const auto holder = table.holders.find(machine.member->id());
      if (holder == table.holders.end() || !holder->second.is_seeder)
        return fmt::format("{} doesn't seed {}", machine.address, group);
      ++seeders;
    }
    if (table.holders.size() != seeders) return fmt::format("{} has a holder too many", group);
    for (PartitionId partition = 0; partition < engine::partition_count; ++partition) {
      const net::Placement& placement = table.placements[partition];
      if (!placement.is_settled() ||
          placement.in_sync.size() != std::min<std::size_t>(seeders, table.backups + 1))
        return fmt::format("partition {} of {} isn't where it should be", partition, group);
      const net::NodeName node = table.node(group, placement.primary(), partition);
      Member& primary = *machine_at(table.holders.at(node.member).address).member;
      if (!primary.driver(group, node.shard)->store().leads(partition))
        return fmt::format("nobody leads partition {} of {}", partition, group);
    }
  }
  return {};
}

std::string Cluster::why_untidy() {
  std::string why = why_unsettled();
  for (const std::string& group : groups()) {
    if (why.empty()) why = why_untidy(group);
  }
  return why;
}

std::string Cluster::why_untidy(const std::string& group) {
  const net::PartitionTable& table = etcd_.topology().table(group);
  std::map<net::MemberId, std::array<Copy, engine::partition_count>> copies;
  for (const auto& [id, holder] : table.holders) {
    auto& own = copies[id];
    for (const auto& driver : machine_at(holder.address).member->groups().at(group).drivers()) {
      const engine::Store& store = driver->store();
      for (const auto& [space_id, space] : store.spaces()) {
        if (!space->locks().empty())
          return fmt::format("{} still has a lock in {}", holder.address, space->schema().name());
      }
      if (store.find(engine::intents_space)->size(engine::all_partitions) > 0)
        return fmt::format("{} still has an intent", holder.address);
      for_each_entry(store, [&](const engine::SpaceStore& space, const engine::Stored& stored) {
        ++own[stored.partition].entries;
        own[stored.partition].digest +=
            std::hash<std::string_view>()(stored.row().bytes()) *
            (stored.version + 3 * stored.order + 5 * space.table().extras(stored).deliveries +
             space.schema().id());
      });
      for (std::size_t one = driver->name().shard; one < own.size(); one += holder.shards)
        own[one].position = store.position(one);
    }
  }
  for (const auto& [id, own] : copies) {
    for (PartitionId partition = 0; partition < engine::partition_count; ++partition) {
      const net::Placement& placement = table.placements[partition];
      const Copy& copy = own[partition];
      const Copy& first = copies.at(placement.primary())[partition];
      if (net::contains(placement.in_sync, id) ? copy == first : copy.entries == 0) continue;
      return fmt::format(
          "of partition {} of {}, {} has {} entries at {:x} and its primary {} at {:x}", partition,
          group, table.holders.at(id).address, copy.entries, copy.position, first.entries,
          first.position);
    }
  }
  return {};
}

}  // namespace tuplegrid::simulator
