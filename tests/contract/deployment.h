#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "tuplegrid/grid.h"

namespace tuplegrid::test {

enum class DeploymentKind {
  embedded,
  served,
  served_durably_on_three_shards,
  three_shards_with_delayed_gate,
  clustered
};

/// What a test may assume of a kind of deployment.
struct DeploymentTraits {
  DeploymentKind kind;
  std::string_view name;
  bool one_shard;  ///< Oldest-first order is strict.
  bool served;     ///< All of a client's traffic goes to one address.
};

/// The contract suite runs on each of these.
inline constexpr std::array deployments = std::to_array<DeploymentTraits>({
    {DeploymentKind::embedded, "embedded", true, false},
    {DeploymentKind::served, "served", true, true},
    {DeploymentKind::served_durably_on_three_shards, "served_durably_on_three_shards", false, true},
    {DeploymentKind::three_shards_with_delayed_gate, "three_shards_with_delayed_gate", false,
     false},
    {DeploymentKind::clustered, "clustered", false, false},
});

/// An empty folder, which is removed with all that it has when this ends.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

inline void ignore_message(std::string_view /*message*/) {}

/// An empty grid, which runs until it is destroyed. Its sessions may outlive it.
class Deployment {
 public:
  virtual ~Deployment() = default;

  /// A new session. Any thread.
  virtual Grid connect(const GridOptions& options = {}) = 0;

  /// "HOST:PORT" on loopback, or empty if it is inside this process alone.
  virtual std::string address() const { return {}; }
};

/// The kind decides the number of shards, whatever `member.threads` says.
std::unique_ptr<Deployment> deploy(DeploymentKind kind, const MemberOptions& member = {});

}  // namespace tuplegrid::test
