#include <fmt/format.h>

#include "engine/journal/journal.h"
#include "net/client/space_client.h"
#include "tuplegrid/grid.h"

namespace tuplegrid {

using net::Verb;

namespace {

void copy_space(net::Client& client, const net::Request& fetch,
                const engine::RecordFile::Add& add) {
  for (net::ShardId shard = 0; shard < fetch.routed_for; ++shard) {
    for (bool more = true; more;) {
      const net::Answer page = client.call(shard, fetch);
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
    net::Request request{
        .verb = Verb::backup, .definition = UINT32_MAX, .routed_for = client.shard_count()};
    const net::Answer start = client.call(0, request);
    request.verb = Verb::fetch;
    request.grid = start.count;
    engine::Reader reader(start.body.view());
    add(reader.take_sized());
    while (!reader.empty()) {
      request.handle = request.space = reader.get<engine::SpaceId>();
      copy_space(client, request, add);
    }
  });
}

void restore(const std::filesystem::path& backup, const std::filesystem::path& folder,
             const RestoreOptions& options) {
  engine::Journal::restore(backup, folder, options.replace);
}

}  // namespace tuplegrid
