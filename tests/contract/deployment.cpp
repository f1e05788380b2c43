#include "tests/contract/deployment.h"

#include <chrono>
#include <cstdlib>
#include <list>
#include <system_error>

#include "net/member/link/embedded_link.h"
#include "tuplegrid/server.h"

namespace tuplegrid::test {
namespace {

/// Confirms each commit a little later, from another thread, as a disk or a backup would.
class DelayedCommitter final : public net::Committer {
 public:
  explicit DelayedCommitter(net::ShardThread& shard) : shard_(shard) {}

  void submit(net::Commit& commit) override {
    const auto due = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    loop_.post([this, ticket = commit.ticket, due] {
      std::this_thread::sleep_until(due);
      if (const auto shard = shard_.enter()) shard->committed(ticket);
    });
  }

 private:
  net::ShardThread& shard_;
  net::EventLoop loop_{no_wait};
};

class Embedded final : public Deployment {
 public:
  explicit Embedded(Grid grid) : grid_(std::move(grid)) {}
  Grid connect(const GridOptions& options) override { return grid_.new_session(options); }

 private:
  Grid grid_;
};

class Served final : public Deployment {
 public:
  Served(const MemberOptions& member, bool durable)
      : server_({.listen = "127.0.0.1:0",
                 .data = durable ? std::optional(folder_.path()) : std::nullopt,
                 .member = member,
                 .log = ignore_message}) {}
  Grid connect(const GridOptions& options) override { return Grid::connect(address(), options); }
  std::string address() const override { return server_.address(); }

 private:
  TemporaryFolder folder_;
  Server server_;
};

/// Three members with folders, which clients reach through the first.
class Clustered final : public Deployment {
 public:
  explicit Clustered(MemberOptions member) {
    const ClusterOptions cluster{.coordination = Coordination::in_process(),
                                 .seed = {std::string(default_group)},
                                 .leave_timeout = no_wait};
    member.threads = 1;
    // Three histories, of a sixteenth each, share this process with the tests that bound its
    // memory.
    member.listener_budget_bytes = std::min<std::size_t>(member.listener_budget_bytes, 96 << 20);
    for (const char* name : {"a", "b", "c"}) {
      servers_.emplace_back(ServerOptions{.listen = "127.0.0.1:0",
                                          .data = folder_.path() / name,
                                          .member = member,
                                          .log = ignore_message,
                                          .cluster = cluster});
    }
    const Grid grid = servers_.back().grid();
    const auto is_settled = [&] {
      const GroupStatus group = grid.status().groups.at(0);
      return group.seeders == 3 && group.in_transfer + group.unavailable == 0;
    };
    while (!is_settled()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  Grid connect(const GridOptions& options) override { return Grid::connect(address(), options); }
  std::string address() const override { return servers_.front().address(); }

 private:
  TemporaryFolder folder_;
  std::list<Server> servers_;
};

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "tuplegrid-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::system_category(), name);
  path_ = name;
}

std::unique_ptr<Deployment> deploy(DeploymentKind kind, const MemberOptions& member) {
  const DeploymentTraits& traits = deployments.at(static_cast<std::size_t>(kind));
  MemberOptions options = member;
  options.threads = traits.one_shard ? 1 : 3;
  if (kind == DeploymentKind::clustered) return std::make_unique<Clustered>(options);
  if (traits.served)
    return std::make_unique<Served>(options,
                                    kind == DeploymentKind::served_durably_on_three_shards);
  if (kind == DeploymentKind::embedded) return std::make_unique<Embedded>(Grid::in_memory(options));
  const auto delayed = [](net::ShardThread& shard) {
    return std::make_unique<DelayedCommitter>(shard);
  };
  return std::make_unique<Embedded>(
      open_embedded(net::Member::start({.options = options, .make_committer = delayed}), {}));
}

}  // namespace tuplegrid::test
