#include "net/member/server/cluster_folder.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

#include "engine/journal/checksum.h"
#include "engine/journal/journal.h"
#include "net/cluster/records.h"

namespace tuplegrid {
namespace net {

void save_topology(const std::filesystem::path& folder, const Topology& topology) {
  const std::string record = topology.encode(Topology::For::folder);
  engine::Buffer bytes;
  bytes.put(engine::checksum(record, 0));
  bytes.append(record);
  engine::replace_file(folder / engine::cluster_file, bytes.view());
}

std::optional<Topology> load_topology(const std::filesystem::path& file) {
  std::error_code unknown;
  // One that is there but can't be read must not pass for none: the member would start afresh.
  if (symlink_status(file, unknown).type() == std::filesystem::file_type::not_found)
    return std::nullopt;
  const std::uintmax_t size = file_size(file, unknown);
  const std::string bytes = engine::File(file, O_RDONLY).read(unknown ? 0 : size);
  try {
    engine::Reader reader(bytes);
    const auto sum = reader.get<std::int64_t>();
    if (sum != engine::checksum(reader.rest(), 0))
      throw Error(ErrorCode::damaged, "its checksum is wrong");
    return Topology::decode(reader.rest());
  } catch (const Error& error) {
    throw Error(ErrorCode::damaged, fmt::format("{} can't be read: {}. Nothing was changed",
                                                file.string(), error.what()));
  }
}

}  // namespace net

namespace {

std::filesystem::path cluster_file_at(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored) ? path / engine::cluster_file : path;
}

// A member saves each table before it acts on it, so the latest of all that were saved is the
// latest that anything relies on.
net::Topology latest_of(const std::vector<std::filesystem::path>& folders) {
  net::Topology latest;
  for (const std::filesystem::path& path : folders) {
    const std::optional<net::Topology> saved = net::load_topology(cluster_file_at(path));
    if (!saved)
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{} is not the data folder of a cluster's member", path.string()));
    if (latest.grid != 0 && saved->grid != latest.grid)
      throw Error(ErrorCode::invalid_argument, fmt::format("{} is of another cluster than {}",
                                                           path.string(), folders[0].string()));
    latest.grid = saved->grid;
    if (saved->catalog->revision() >= latest.catalog->revision()) latest.catalog = saved->catalog;
    for (const auto& [group, table] : saved->tables) {
      if (table->revision > latest.table(group).revision) latest.tables[group] = table;
    }
  }
  if (latest.grid == 0)
    throw Error(ErrorCode::invalid_argument, "a rebuild needs the members' data folders");
  return latest;
}

// A member that is left out may have saved a later table. By an earlier one, a copy that lacks
// acknowledged writes could count as in sync.
void require_all_folders(const net::Topology& latest,
                         const std::vector<std::filesystem::path>& folders) {
  std::set<std::string> members;
  for (const auto& [group, table] : latest.tables) {
    for (const net::Placement& placement : table->placements) {
      for (const net::MemberId member : placement.in_sync) {
        if (const net::Holder& holder = table->holders.at(member); holder.has_folder)
          members.insert(holder.address);
      }
    }
  }
  std::set<std::filesystem::path> given;
  for (const std::filesystem::path& path : folders) given.insert(canonical(cluster_file_at(path)));
  if (given.size() >= members.size()) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("a rebuild needs the folders of all {} members ({}), and was given {}. "
                          "If one is gone for good, give a copy of another's file `cluster` in its "
                          "place, and accept that its latest writes may be lost",
                          members.size(), fmt::join(members, ", "), given.size()));
}

bool try_swap(net::Registry& registry, const net::Registry::Swap& swap) {
  const auto outcome = std::make_shared<std::promise<std::pair<bool, net::Registry::Failure>>>();
  registry.swap(swap, [outcome](bool swapped, const net::Registry::Failure& failure) {
    outcome->set_value({swapped, failure});
  });
  const auto [swapped, failure] = outcome->get_future().get();
  if (failure) throw Error(*failure);
  return swapped;
}

}  // namespace

void rebuild_cluster(const Coordination& coordination, std::string_view grid,
                     const std::vector<std::filesystem::path>& folders) {
  const net::ClusterRecords records(grid);
  const net::Topology latest = latest_of(folders);
  require_all_folders(latest, folders);
  const std::unique_ptr<net::Registry> registry = coordination.open();
  // Together they may be more than etcd takes in one request. The id goes last, since there is no
  // grid without it, and so a rebuild that was cut short can be run again.
  const auto writes = records.all(latest);
  const net::Registry::Swap::Guard has_no_id{writes.front().key, 0};
  if (std::all_of(writes.rbegin(), writes.rend(),
                  [&](const auto& write) { return try_swap(*registry, {{has_no_id}, {write}}); }))
    return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("etcd has records of the grid {} already. If they are wrong, delete the "
                          "keys under {} first",
                          grid, records.prefix()));
}

}  // namespace tuplegrid
