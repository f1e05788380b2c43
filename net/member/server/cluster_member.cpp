#include "net/member/server/cluster_member.h"

#include <fmt/format.h>
#include <unistd.h>

#include <future>

#include "net/client/client.h"
#include "net/member/server/cluster_folder.h"

namespace tuplegrid::net {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

ClusterMember::ClusterMember(const ServerOptions& options, const ClusterOptions& cluster,
                             std::string address, Pass pass)
    : options_(options),
      cluster_(cluster),
      pass_(std::move(pass)),
      self_{random_id(), std::move(address), cluster.host.empty() ? host_name() : cluster.host,
            static_cast<ShardId>(options.member.threads), options.data.has_value()} {
  const ClusterRecords checks_the_name(cluster.grid);
  Agent::Options agent{cluster.grid, {}};
  const Member& first = *open_group(std::string(default_group)).member;
  agent.own_data = first.data_id();
  if (options.data) agent.saved = load_topology(*options.data / engine::cluster_file);
  if (options.data && !agent.saved)
    share_out(*options.data, agent.own_spaces = first.recovered_spaces());
  for (const std::string& name : cluster.seed) {
    Group& group = open_group(name);
    group.is_seeded = true;
    self_.seeds[name] = group.member->data_id();
  }
  agent.self = self_;
  registry_ = cluster.coordination.open();
  AgentHost& host = *this;
  agent_.emplace(std::move(agent), *registry_, host);
}

// A single server has all its spaces in one journal. Each group starts with a copy of that, and
// drops what isn't its own.
void ClusterMember::share_out(const std::filesystem::path& folder, const Catalog& spaces) {
  std::set<std::string> others;
  for (const auto& [name, schema] : spaces.spaces()) {
    const std::string& group = schema->definition().options.group;
    if (group != default_group) others.insert(group);
    if (std::ranges::contains(cluster_.seed, group)) continue;
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("the data folder has the space {}, so the member must seed the group {}", name,
                    group));
  }
  if (others.empty()) return;
  groups_.clear();
  for (const std::string& group : others)
    engine::Journal::copy(folder, folder / engine::groups_folder / group);
  open_group(std::string(default_group));
}

ClusterMember::~ClusterMember() { stop(); }

ClusterMember::Group& ClusterMember::open_group(const std::string& name) {
  if (Group* const known = find(name)) return *known;
  engine::check_plain_name(name, "group");
  auto group = std::make_unique<Group>();
  MemberSetup setup{.options = options_.member, .poll = options_.poll, .memory = memory_};
  if (options_.data) {
    setup.journal = {.folder = name == default_group
                                   ? *options_.data
                                   : *options_.data / engine::groups_folder / name,
                     .log = options_.log,
                     .keeps_all = true};
  }
  setup.make_replicator = [&](ShardThread& thread, ShardId shard, DataId data,
                              std::unique_ptr<Committer> journal) {
    Node::Options node{{name, self_.id, shard}, data, self_.shards};
    node.history_bytes = options_.member.listener_budget_bytes / 16 / self_.shards;
    return group->drivers.emplace_back(std::make_unique<NodeDriver>(*this, thread))
        ->make_node(node, std::move(journal));
  };
  group->running = Member::start(setup);
  group->member = group->running->shared_from_this();
  group->connections = std::make_shared<Connections>(*group->member, options_.log);
  const std::lock_guard lock(groups_mutex_);
  return *(groups_[name] = std::move(group));
}

ClusterMember::Group* ClusterMember::find(std::string_view name) const {
  const std::lock_guard lock(groups_mutex_);
  const auto found = groups_.find(name);
  return found != groups_.end() ? found->second.get() : nullptr;
}

std::vector<ClusterMember::Group*> ClusterMember::groups() const {
  const std::lock_guard lock(groups_mutex_);
  std::vector<Group*> all;
  all.reserve(groups_.size());
  for (const auto& [name, group] : groups_) all.push_back(group.get());
  return all;
}

std::shared_ptr<Member> ClusterMember::shards(std::string_view group) const {
  const Group* const found = find(group);
  return found != nullptr ? found->member : nullptr;
}

std::vector<std::shared_ptr<Member>> ClusterMember::all_shards() const {
  std::vector<std::shared_ptr<Member>> members;
  for (const Group* group : groups()) members.push_back(group->member);
  return members;
}

NodeDriver* ClusterMember::driver(const NodeName& node) const {
  const Group* const group = find(node.group);
  return group != nullptr && node.shard < group->drivers.size() ? group->drivers[node.shard].get()
                                                                : nullptr;
}

std::shared_ptr<Connections> ClusterMember::connections(const Hello& hello) const {
  if (hello.group.empty()) throw Error(ErrorCode::moved, "it is a member of a cluster");
  if (hello.member != 0 && hello.member != self_.id)
    throw Error(ErrorCode::moved, "another member is there now");
  const Group* const group = find(hello.group);
  if (group == nullptr) throw Error(ErrorCode::unavailable, "it doesn't seed the group");
  return group->connections;
}

bool ClusterMember::seeds(std::string_view group) const {
  const Group* const found = find(group);
  const std::lock_guard lock(groups_mutex_);
  return found != nullptr && found->is_seeded;
}

void ClusterMember::await(const std::function<void(Agent::Done)>& begin) {
  const auto outcome = std::make_shared<std::promise<std::optional<Error>>>();
  std::future<std::optional<Error>> failure = outcome->get_future();
  loop_.post([&begin, outcome] {
    begin([outcome](const std::optional<Error>& error) { outcome->set_value(error); });
  });
  const std::optional<Error> error = failure.get();
  loop_.run([] {});
  if (error) throw Error(*error);
}

void ClusterMember::join() {
  await([&](Agent::Done done) {
    agent_->start(std::move(done));
    loop_.set_alarm(system_time() + Agent::tick_length, [this] { tick(); });
  });
}

void ClusterMember::tick() {
  loop_.set_alarm(system_time() + Agent::tick_length, [this] { tick(); });
  agent_->tick();
}

void ClusterMember::seed(const std::string& group) {
  const std::lock_guard life(life_mutex_);
  if (has_stopped_) throw Error(ErrorCode::closed, "this process has left the cluster");
  if (seeds(group)) return;
  Group& opened = open_group(group);
  await([&](Agent::Done done) { agent_->seed(group, opened.member->data_id(), std::move(done)); });
  const std::lock_guard lock(groups_mutex_);
  opened.is_seeded = true;
}

void ClusterMember::leave() {
  const std::lock_guard life(life_mutex_);
  await([&](const Agent::Done& done) {
    agent_->leave(cluster_.leave_timeout, [done] { done(std::nullopt); });
  });
}

std::vector<Socket> ClusterMember::stop() {
  const std::lock_guard life(life_mutex_);
  std::vector<Socket> sockets;
  if (std::exchange(has_stopped_, true)) return sockets;
  loop_.stop();
  registry_.reset();
  for (Group* group : groups()) {
    for (const auto& driver : group->drivers) driver->stop();
    std::ranges::move(group->connections->close(), std::back_inserter(sockets));
  }
  for (Group* group : groups()) group->running.reset();
  return sockets;
}

void ClusterMember::stir() {
  if (is_stirred_.exchange(true)) return;
  loop_.post([this] {
    is_stirred_ = false;
    agent_->stir();
  });
}

void ClusterMember::on_lost(MemberId member, const std::string& address, const Error& why) {
  if (why.code() == ErrorCode::moved) loop_.post([this, member] { agent_->on_refused(member); });
  if (why.code() == ErrorCode::unauthenticated && stranger_.exchange(member) != member) {
    log(fmt::format(
        "can't log in to the member at {}: {}. Members need copies of one security folder", address,
        why.what()));
  }
}

void ClusterMember::administer(const Request& request, std::function<void(const Answer&)> done) {
  loop_.post([this, request, body = std::string(request.body), done = std::move(done)] {
    Request own = request;
    own.body = body;
    if (own.verb != Verb::shut_down) return agent_->administer(own, done);
    Answer answer;
    if (!options_.on_shutdown) answer.error = ends_with_its_program();
    done(answer);
    if (options_.on_shutdown) options_.on_shutdown();
  });
}

void ClusterMember::save(const Topology& topology) {
  if (options_.data) save_topology(*options_.data, topology);
}

void ClusterMember::adopt(const std::shared_ptr<const Topology>& topology) {
  for (const Group* group : groups()) {
    for (const auto& driver : group->drivers)
      driver->visit([&](Node& node) { node.adopt(topology); });
  }
}

Wishes ClusterMember::wishes(const std::string& group) {
  Wishes wishes;
  for (const auto& driver : find(group)->drivers)
    driver->visit([&](Node& node) { node.add_wishes(wishes); });
  return wishes;
}

void ClusterMember::probe(const NodeName& node, const std::string& address) {
  NodeDriver& driver = *find(default_group)->drivers[0];
  const auto message = static_cast<char>(PeerMessage::probe);
  driver.visit([&](Node&) { driver.send(node, address, {&message, 1}); });
}

void ClusterMember::log(std::string_view message) { write_log(options_.log, message); }

void ClusterMember::fail(const Error& why) {
  for (const Group* group : groups()) {
    for (const auto& driver : group->drivers) driver->stop();
  }
  options_.on_failure ? options_.on_failure(why)
                      : log(fmt::format("the member has stopped: {}", why.what()));
}

}  // namespace tuplegrid::net
