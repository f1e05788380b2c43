#include "cli/cluster/settings.h"

#include <fstream>

#include "cli/message.h"

namespace tuplegrid::cli {
namespace {

constexpr Parameter etcd_parameters[] = {
    {"--etcd URLS", "The cluster's etcd: http://HOST:PORT[,...], or https"},
    {"--grid NAME", "Which of the clusters in that etcd (default: default)"},
    {"--etcd-ca FILE", "What signed etcd's certificate (default: what the system trusts)"},
    {"--etcd-cert FILE", "A certificate to show to etcd"},
    {"--etcd-key FILE", "That certificate's key"},
    {"--etcd-user NAME", "Log in to etcd as this user"},
    {"--etcd-password-file FILE", "Its first line is that user's password"}};

constexpr Parameter advertise_parameter{
    "--advertise HOST:PORT", "Where others reach this member (default: where it listens)"};

constexpr Parameter member_parameters[] = {
    {"--seed GROUP...", "Hold a share of this group, or of none (repeats; default: default)"},
    advertise_parameter,
    {"--host NAME", "Copies go to different hosts where they can (default: this machine)"}};

constexpr Parameter seeder_parameters[] = {
    {"--seeded", "Join the cluster at --etcd, seed the space, and keep to this share of it"},
    {"--data DIR", "Where that share is kept, unless all spaces of its group are volatile"},
    {"--listen HOST:PORT", "Where it serves that share (default: a free port of 127.0.0.1)"},
    advertise_parameter,
    security_parameter,
    max_tuple_parameter};

std::vector<Parameter> joined(std::vector<Parameter> first, std::span<const Parameter> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string_view first_given(const Arguments& arguments, std::span<const Parameter> parameters,
                             std::string_view otherwise = {}) {
  for (const Parameter& parameter : parameters) {
    if (arguments.has(parameter.name())) return parameter.name();
  }
  return otherwise;
}

std::string read_password(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::string line;
  if (!stream || std::getline(stream, line).bad()) fail_with_errno("read " + file.string());
  if (line.ends_with('\r')) line.pop_back();
  if (line.empty()) fail("{} has no password on its first line", file.string());
  return line;
}

std::unique_ptr<Server> join_if_seeded(const Arguments& arguments, const GridOptions& client) {
  if (!arguments.has("--seeded")) {
    const auto stray =
        first_given(arguments, etcd_parameters, first_given(arguments, seeder_parameters));
    if (!stray.empty()) fail("{} needs --seeded. A client needs only --server", stray);
    return nullptr;
  }
  arguments.refuse_together("--seeded", "--server");
  if (arguments.has("--credentials"))
    fail("--seeded makes a member, which takes --security, not --credentials");
  if (!arguments.has("--etcd")) fail("--seeded joins a cluster, and needs --etcd");
  ClusterSettings cluster;
  cluster.apply_etcd(arguments);
  ServerOptions options{.listen = arguments.text("--listen", "127.0.0.1:0"),
                        .poll = client.poll,
                        .log = client.log,
                        .cluster = cluster.options()};
  options.cluster->seed.clear();
  options.cluster->advertise = arguments.text("--advertise");
  options.member.max_tuple_bytes = arguments.bytes("--max-tuple").value_or(default_max_tuple_bytes);
  if (arguments.has("--data")) options.data = arguments.text("--data");
  if (arguments.has("--security")) options.security.emplace(arguments.text("--security"));
  return std::make_unique<Server>(options);
}

}  // namespace

std::vector<Parameter> with_etcd_settings(std::vector<Parameter> own) {
  return joined(std::move(own), etcd_parameters);
}

std::vector<Parameter> with_member_settings(std::vector<Parameter> own) {
  return joined(with_etcd_settings(std::move(own)), member_parameters);
}

std::vector<Parameter> with_seeder_settings(std::vector<Parameter> own) {
  return with_etcd_settings(joined(std::move(own), seeder_parameters));
}

void ClusterSettings::apply_etcd(const Arguments& arguments, const std::filesystem::path& base) {
  given_ = first_given(arguments, etcd_parameters, given_);
  if (arguments.has("--etcd")) urls_ = arguments.text("--etcd");
  grid_ = arguments.text("--grid", grid_);
  for (const auto& [name, file] : {std::pair{"--etcd-ca", &etcd_.ca_file},
                                   {"--etcd-cert", &etcd_.certificate_file},
                                   {"--etcd-key", &etcd_.key_file}}) {
    if (arguments.has(name)) *file = base / arguments.text(name);
  }
  etcd_.user = arguments.text("--etcd-user", etcd_.user);
  if (arguments.has("--etcd-password-file")) {
    etcd_.password = read_password(base / arguments.text("--etcd-password-file"));
  }
}

void ClusterSettings::apply_member(const Arguments& arguments, const std::filesystem::path& base) {
  apply_etcd(arguments, base);
  given_ = first_given(arguments, member_parameters, given_);
  advertise_ = arguments.text("--advertise", advertise_);
  host_ = arguments.text("--host", host_);
  if (!arguments.has("--seed")) return;
  seed_ = arguments.all("--seed");
  if (std::erase(seed_, "none") > 0 && !seed_.empty())
    fail("--seed takes groups or none, not both");
}

std::optional<ClusterOptions> ClusterSettings::options() const {
  if (!urls_) {
    if (!given_.empty()) fail("{} is for a member of a cluster, and needs --etcd", given_);
    return std::nullopt;
  }
  EtcdOptions etcd = etcd_;
  etcd.urls = *urls_;
  return ClusterOptions{Coordination::etcd(etcd), grid_, seed_, advertise_, host_};
}

Attachment::Attachment(const Arguments& arguments, const GridOptions& options)
    : member_(join_if_seeded(arguments, options)),
      grid_(member_ ? member_->grid(options) : connect(arguments, options)) {
  if (member_) grid_.space(arguments.text("SPACE")).seed();
}

}  // namespace tuplegrid::cli
