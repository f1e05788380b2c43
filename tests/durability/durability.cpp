#include "tests/durability/durability.h"

#include <cstdlib>
#include <fstream>

#include "engine/change_codec.h"
#include "net/member/link/embedded_link.h"

namespace tuplegrid::test {
namespace {

fs::path make_place() {
  std::string path = fs::temp_directory_path() / "tuplegrid-test-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::system_category(), path);
  return path;
}

}  // namespace

Durability::Durability() : place(make_place()) {}

Durability::~Durability() { remove_all(place); }

std::string read_file(const fs::path& path) {
  std::string bytes(file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << bytes << std::flush;
}

Files files_in(const fs::path& folder) {
  Files files;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    files[path.filename()] = read_file(path);
  }
  return files;
}

void lay_out(const fs::path& folder, const Files& files) {
  remove_all(folder);
  create_directory(folder);
  for (const auto& [name, bytes] : files) write_file(folder / name, bytes);
}

void PrintTo(const Contents& contents, std::ostream* out) {
  *out << testing::PrintToString(contents.definitions) << " and " << contents.entries.size()
       << " entries";
  for (const std::string& entry : contents.entries) *out << fmt::format("\n{:.200}", entry);
}

Contents contents_of(const Grid& grid) {
  Contents contents;
  for (const SpaceInfo& space : grid.spaces()) {
    const Definition& definition = contents.definitions.emplace_back(space.definition);
    if (definition.options.is_volatile) continue;
    for (const Entry& entry : grid.space(definition.name).query()) {
      contents.entries.push_back(fmt::format("{} {} version {} deliveries {} {}", definition.name,
                                             to_json(entry.key()), entry.version(),
                                             entry.deliveries(), entry.tuple()));
    }
  }
  std::ranges::sort(contents.entries);
  return contents;
}

Grid open_folder(const fs::path& folder, const Opening& opening) {
  const net::JournalOptions journal{folder, opening.log, opening.vfs, opening.slack_bytes};
  return open_embedded(
      net::Member::start({.options = {.threads = opening.shards}, .journal = journal}),
      {.poll = no_wait});
}

CheckpointTraces checkpoint_traces(const fs::path& folder) {
  engine::RecordFile file(folder / "journal.db");
  CheckpointTraces traces{file.head().first};
  engine::DecodedChange change;
  file.read(0, [&](std::string_view record) {
    for (engine::Reader reader(record); !reader.empty();) {
      change.read(reader);
      traces.outlines += change.effects().empty() ? 1 : 0;
    }
  });
  return traces;
}

void force_checkpoint(const fs::path& folder, std::size_t shards) {
  const std::uint64_t first_record = checkpoint_traces(folder).first_record;
  std::string waste(2 * file_size(folder / "journal.db"), ' ');
  const auto run_a_while = [&] {
    // Each commit gives the checkpoint a turn.
    const Grid grid = open_folder(folder, {.shards = shards, .slack_bytes = 0});
    const Space space = grid.create("waste", "text TEXT");
    for (int turn = 0; turn < 10; ++turn)
      space.take(space.add({{"text", std::exchange(waste, "")}}));
    grid.drop("waste");
  };
  const auto is_complete = [&] {
    run_a_while();
    return checkpoint_traces(folder).first_record > first_record;
  };
  if (!eventually(is_complete)) throw std::runtime_error("no checkpoint was completed");
}

}  // namespace tuplegrid::test
