#include "net/member/cluster_folder.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <future>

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
  const std::filesystem::path unfinished = (folder / engine::cluster_file).string() + ".unfinished";
  engine::File(unfinished, O_CREAT | O_TRUNC | O_WRONLY).overwrite(bytes.view());
  engine::move_into_place(unfinished, folder / engine::cluster_file);
}

std::optional<Topology> load_topology(const std::filesystem::path& file) {
  std::error_code missing;
  const std::uintmax_t size = file_size(file, missing);
  if (missing) return std::nullopt;
  const std::string bytes = engine::File(file, O_RDONLY).read(size);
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

// A member saves each table before it acts on it, so the latest of all that were saved is the
// latest that anything relies on.
net::Topology latest_of(const std::vector<std::filesystem::path>& folders) {
  net::Topology latest;
  for (const std::filesystem::path& path : folders) {
    std::error_code ignored;
    const std::optional<net::Topology> saved =
        net::load_topology(is_directory(path, ignored) ? path / engine::cluster_file : path);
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

}  // namespace

void rebuild_cluster(const Coordination& coordination, std::string_view grid,
                     const std::vector<std::filesystem::path>& folders) {
  const net::ClusterRecords records(grid);
  const net::Registry::Swap swap = records.swap(records.all(latest_of(folders)));
  std::promise<std::pair<bool, net::Registry::Failure>> outcome;
  const std::unique_ptr<net::Registry> registry = coordination.open();
  registry->swap(swap, [&](bool swapped, const net::Registry::Failure& failure) {
    outcome.set_value({swapped, failure});
  });
  const auto [swapped, failure] = outcome.get_future().get();
  if (failure) throw Error(*failure);
  if (swapped) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("etcd has records of the grid {} already. If they are wrong, delete the "
                          "keys under {} first",
                          grid, records.prefix()));
}

}  // namespace tuplegrid
