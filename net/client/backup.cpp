#include <fmt/format.h>

#include "engine/journal/journal.h"
#include "net/client/space_client.h"
#include "tuplegrid/grid.h"

namespace tuplegrid {

using net::Verb;

namespace {

void copy_space(net::Client& client, engine::SpaceId space, const engine::RecordFile::Add& add) {
  for (net::ShardId shard = 0; shard < client.shard_count(); ++shard) {
    for (bool more = true; more;) {
      const net::Answer page = client.call(
          shard, {.verb = Verb::fetch, .space = space, .definition = UINT32_MAX, .handle = space});
      if (!page.body.empty()) add(page.body.view());
      more = page.count != 0;
    }
  }
}

}  // namespace

void Grid::backup(const std::filesystem::path& file) const {
  if (std::error_code ignored; exists(file, ignored)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} exists already", file.string()));
  }
  // A session of its own ends whatever a failure leaves open.
  const Grid session = new_session(client_->options());
  net::Client& client = *session.client_;
  engine::RecordFile::write_whole(file, [&](const engine::RecordFile::Add& add) {
    const net::Answer start = client.call(0, {.verb = Verb::backup});
    engine::Reader reader(start.body.view());
    add(reader.take_sized());
    while (!reader.empty()) {
      copy_space(client, reader.get<engine::SpaceId>(), add);
    }
  });
}

void restore(const std::filesystem::path& backup, const std::filesystem::path& folder,
             const RestoreOptions& options) {
  engine::Journal::restore(backup, folder, options.replace);
}

}  // namespace tuplegrid
