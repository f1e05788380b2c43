#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "tuplegrid/server.h"

// How commands are told of a cluster: where its etcd is, and what part this process has in it.

namespace tuplegrid::cli {

/// Each gives a command's own parameters, and then those of `ClusterSettings::apply_etcd`, of
/// `ClusterSettings::apply_member` or of `Attachment`.
std::vector<Parameter> with_etcd_settings(std::vector<Parameter> own);
std::vector<Parameter> with_member_settings(std::vector<Parameter> own);
std::vector<Parameter> with_seeder_settings(std::vector<Parameter> own);

/// Gathers the settings of a configuration file and of flags.
class ClusterSettings {
 public:
  /// These change only what is given. A relative file lies under `base`.
  void apply_etcd(const Arguments& arguments, const std::filesystem::path& base = {});
  void apply_member(const Arguments& arguments, const std::filesystem::path& base = {});

  /// Empty without `--etcd`.
  std::optional<ClusterOptions> options() const;

 private:
  std::optional<std::string> urls_;
  EtcdOptions etcd_;
  std::string grid_ = "default";
  std::vector<std::string> seed_{std::string(default_group)};
  std::string advertise_;
  std::string host_;
  /// One of the settings that were given.
  std::string_view given_;
};

/// With `--seeded`, a member that joins the cluster and seeds SPACE. Otherwise it is `connect`.
class Attachment {
 public:
  explicit Attachment(const Arguments& arguments, const GridOptions& options = {});

  Grid& grid() { return grid_; }

 private:
  std::unique_ptr<Server> member_;
  Grid grid_;
};

inline Distribution chosen_distribution(const Arguments& arguments) {
  return arguments.has("--seeded") ? Distribution::seeded : Distribution::all;
}

}  // namespace tuplegrid::cli
