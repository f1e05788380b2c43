#include "tests/simulator/member.h"

#include "engine/journal/recovery.h"
#include "tests/simulator/cluster.h"

namespace tuplegrid::simulator {
namespace {

Error disk_failure() { return {ErrorCode::disk_failed, "the disk is full"}; }

}  // namespace

Driver::Driver(Member& member, net::Node::Options options, std::unique_ptr<engine::Store> store,
               std::unique_ptr<net::Committer> journal)
    : member_(member), name_(options.name) {
  options.history_bytes = member.cluster_.shape().history_bytes;
  auto node =
      std::make_unique<net::Node>(options, static_cast<NodeHost&>(*this), std::move(journal));
  node_ = node.get();
  const net::ShardOptions shard{options.data, std::size_t{1} << 20};
  shard.memory->limit_bytes = std::uint64_t{1} << 30;
  shard_ = std::make_unique<net::Shard>(std::move(store), shard, static_cast<Clock&>(*this),
                                        std::move(node));
  settle();
}

Driver::~Driver() {
  for (const auto& connection : connections_) {
    connection->on_reply = [](const net::Reply&) {};
    shard_->close(connection->line);
    if (!member_.machine_.has_lost_power) connection->on_lost();
  }
}

Time Driver::now() const { return member_.world_.now() + member_.clock_error_; }
Time Driver::steady_time() const { return member_.world_.now(); }
void Driver::stir_agent() { member_.stir(); }

void Driver::settle() {
  shard_->settle();
  if (shard_->next_due() == engine::never) return;
  constexpr Duration turn = 50us;
  const Duration wait = std::max(shard_->next_due() - now(), turn);
  const Time due = steady_time() + wait;
  if (due >= wakes_at_) return;
  wakes_at_ = due;
  member_.world_.after(wait, member_.process_, [this] {
    if (wakes_at_ > steady_time()) return;
    wakes_at_ = engine::never;
    shard_->run_due();
    settle();
  });
}

void Driver::receive(std::string_view message) {
  node_->receive(message);
  settle();
}

void Driver::close(const std::shared_ptr<Connection>& connection) {
  shard_->close(connection->line);
  std::erase(connections_, connection);
  settle();
}

void Driver::send(const net::NodeName& to, const std::string& address, std::string_view message) {
  if (!member_.process_.has_ended)
    member_.cluster_.send({member_, name_, to, std::string(message)}, address);
}

void Driver::administer(engine::SessionId session, const net::Request& request) {
  member_.post([this, session, request = request, body = std::string(request.body)]() mutable {
    request.body = body;
    member_.agent_->administer(request, [this, origin = engine::Origin{session, request.number}](
                                            const net::Answer& answer) {
      node_->answer(origin, answer);
      settle();
    });
  });
}

class Group::Port final : public net::Committer {
 public:
  Port(Group& group, net::ShardId shard) : group_(group), shard_(shard) {}

  void submit(net::Commit& commit) override {
    group_.queue_.push_back(
        {shard_, commit.ticket, std::string(commit.changes.view()), commit.ends_checkpoint});
    group_.begin_sync();
  }

 private:
  Group& group_;
  net::ShardId shard_;
};

Group::Group(Member& member, const std::string& name)
    : member_(member), data_(member.world_.new_id()) {
  Machine& machine = member.machine_;
  std::vector<std::unique_ptr<engine::Store>> stores(machine.shards);
  for (auto& store : stores) store = std::make_unique<engine::Store>(engine::PartitionSet());
  if (machine.folder) {
    journal_ = &machine.folder->journals.try_emplace(name, Journal{data_}).first->second;
    data_ = journal_->data;
    engine::Recovery recovery(stores);
    for (const std::string& record : journal_->records) recovery.apply(record);
    journal_->unused_epoch = recovery.begin_epoch(journal_->unused_epoch) + 1;
    if (!journal_->records.empty()) member.world_.note("recovery");
  }
  for (net::ShardId shard = 0; shard < machine.shards; ++shard) {
    drivers_.push_back(std::make_unique<Driver>(
        member, net::Node::Options{{name, member.id_, shard}, data_, machine.shards},
        std::move(stores[shard]),
        journal_ != nullptr ? std::make_unique<Port>(*this, shard) : nullptr));
  }
}

void Group::begin_sync() {
  if (!syncing_.empty() || queue_.empty()) return;
  syncing_.swap(queue_);
  const Duration longest = member_.machine_.sync_time;
  member_.world_.after(member_.world_.between(longest / 4, longest), member_.process_,
                       [this] { end_sync(); });
}

void Group::write_record() {
  std::string& record = journal_->records.emplace_back();
  for (const Submitted& commit : syncing_) record += commit.changes;
}

void Group::outlast_failure() {
  member_.world_.after(200ms, member_.process_, [this] { end_sync(); });
  if (std::exchange(has_failed_, true)) return;
  member_.world_.note("commit failed");
  copying_shards_ = 0;
  for (const auto& driver : drivers_)
    driver->visit([](net::Shard& shard, net::Node&) { shard.commit_failed(disk_failure()); });
}

void Group::end_sync() {
  if (member_.machine_.disk_faults > 0) return outlast_failure();
  if (has_failed_) std::ranges::move(std::exchange(queue_, {}), std::back_inserter(syncing_));
  write_record();
  for (const Submitted& commit : std::exchange(syncing_, {})) {
    drivers_[commit.shard]->visit(
        [&](net::Shard& shard, net::Node&) { shard.committed(commit.ticket); });
    if (!commit.ends_checkpoint || copying_shards_ == 0 || --copying_shards_ > 0) continue;
    journal_->records.erase(journal_->records.begin(),
                            journal_->records.begin() + records_before_checkpoint_);
    member_.world_.note("checkpoint");
  }
  if (std::exchange(has_failed_, false)) {
    for (const auto& driver : drivers_)
      driver->visit([](net::Shard& shard, net::Node&) { shard.resume(); });
  }
  begin_sync();
}

void Group::start_checkpoint() {
  if (journal_ == nullptr || copying_shards_ > 0 || has_failed_) return;
  copying_shards_ = drivers_.size();
  records_before_checkpoint_ = journal_->records.size();
  for (const auto& driver : drivers_)
    driver->visit([](net::Shard& shard, net::Node&) { shard.start_checkpoint(); });
}

void Group::crash() {
  if (syncing_.empty()) return;
  member_.world_.one_in(2) ? write_record() : member_.world_.note("unsynced commit forgotten");
}

Member::Member(Cluster& cluster, Machine& machine)
    : cluster_(cluster),
      world_(cluster.world()),
      machine_(machine),
      process_(world_.new_process(machine.site)),
      id_(world_.new_id()),
      clock_error_(world_.between(-2s, 2s)),
      registry_(cluster.etcd().connect(process_)) {
  net::Agent::Options options{
      std::string(grid_name),
      {id_, machine.address, machine.address, machine.shards, machine.folder.has_value()}};
  for (const std::string& name : machine.groups)
    options.self.seeds[name] = groups_.try_emplace(name, *this, name).first->second.data();
  options.own_data = options.self.data_for(default_group);
  if (machine.folder) options.saved = machine.folder->topology;
  agent_.emplace(std::move(options), *registry_, static_cast<AgentHost&>(*this));
  agent_->start([this](const std::optional<Error>& error) {
    has_joined_ = !error;
    if (error) log(error->what()), exit();
  });
  world_.after(net::Agent::tick_length, process_, [this] { tick(); });
}

Member::~Member() {
  process_.has_ended = true;
  for (auto& [name, group] : groups_) group.crash();
  groups_.clear();
}

Driver* Member::driver(const std::string& group, net::ShardId shard) {
  const auto found = groups_.find(group);
  return found != groups_.end() && shard < machine_.shards ? found->second.drivers()[shard].get()
                                                           : nullptr;
}

void Member::leave() {
  is_leaving_ = true;
  post([this] { agent_->leave(5s, [this] { world_.note("member left"), exit(); }); });
}

void Member::jump_clock(Duration ahead) {
  post([this, ahead] {
    clock_error_ += ahead;
    for (const auto& [name, group] : groups_) {
      for (const auto& driver : group.drivers()) driver->settle();
    }
  });
}

void Member::tick() {
  world_.after(net::Agent::tick_length, process_, [this] { tick(); });
  agent_->tick();
}

void Member::stir() {
  if (!std::exchange(is_stirred_, true)) post([this] { is_stirred_ = false, agent_->stir(); });
}

// Whoever runs it starts it again, unless it was to leave.
void Member::exit() {
  world_.after(no_wait, process_, [&cluster = cluster_, &machine = machine_] {
    cluster.kill(machine);
    cluster.world().after(500ms, [&] {
      if (!machine.is_retired) cluster.start(machine);
    });
  });
}

void Member::post(std::function<void()> task) { world_.after(20us, process_, std::move(task)); }

void Member::save(const net::Topology& topology) {
  if (machine_.folder && machine_.disk_faults > 0) throw disk_failure();
  if (machine_.folder) machine_.folder->topology.emplace(topology).members.clear();
}

void Member::adopt(const std::shared_ptr<const net::Topology>& topology) {
  world_.trace("{} adopts stamp {}", machine_.address, topology->stamp());
  for (const auto& [name, group] : groups_) {
    for (const auto& driver : group.drivers())
      driver->visit([&](net::Shard&, net::Node& node) { node.adopt(topology); });
  }
}

net::Wishes Member::wishes(const std::string& group) {
  net::Wishes wishes;
  for (const auto& driver : groups_.at(group).drivers())
    driver->visit([&](net::Shard&, net::Node& node) { node.add_wishes(wishes); });
  return wishes;
}

void Member::probe(const net::NodeName& node, const std::string& address) {
  cluster_.send({*this, {}, node, {static_cast<char>(net::PeerMessage::probe)}}, address);
}

void Member::log(std::string_view message) { world_.trace("{}: {}", machine_.address, message); }

void Member::fail(const Error& why) {
  log(why.what());
  world_.note("member stopped itself");
  exit();
}

}  // namespace tuplegrid::simulator
