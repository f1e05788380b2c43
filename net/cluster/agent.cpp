// An agent's rounds. administration.cpp has what it does for clients.

#include "net/cluster/agent.h"

#include <fmt/format.h>

namespace tuplegrid::net {
namespace {

// In ticks.
constexpr unsigned renewal_interval = 3;
constexpr unsigned round_interval = 4;
constexpr unsigned time_to_register = 8;
constexpr unsigned refusal_life = 8;
constexpr unsigned time_for_a_twin = 24;

}  // namespace

Agent::Agent(Options options, Registry& registry, AgentHost& host)
    : options_(std::move(options)), registry_(registry), host_(host) {}

void Agent::start(Done done) {
  seedings_.push_back({{}, std::move(done)});
  registry_.watch(records_.prefix(), [this] { host_.post([this] { stir(); }); });
  keep_alive();
}

void Agent::seed(const std::string& group, DataId data, Done done) {
  if (trouble_) return done(trouble_);
  self_.seeds[group] = data;
  seedings_.push_back({group, std::move(done)});
  if (topology_) host_.adopt(topology_);
  has_stopped_ ? stop(trouble_.value_or(grid_closed())) : stir();
}

void Agent::leave(Duration patience, std::function<void()> done) {
  if (has_stopped_) return done();
  self_.is_leaving = true;
  leaving_ = {patience, std::move(done), SIZE_MAX, host_.steady_time()};
  stir();
}

void Agent::tick() {
  if (has_stopped_) return;
  ++ticks_;
  settled_ticks_ = is_registered() && !trouble_ ? settled_ticks_ + 1 : 0;
  std::erase_if(refusing_,
                [&](MemberId member) { return ticks_ - refused_at_[member] > refusal_life; });
  std::erase_if(refused_at_, [&](const auto& item) { return !refusing_.contains(item.first); });
  if (ticks_ % renewal_interval == 0 || !has_lease_) keep_alive();
  if (ticks_ % round_interval == 0 || settled_ticks_ == time_to_register || trouble_) stir();
  if (ticks_ % round_interval == 0 && topology_) {
    // Nobody may have had a reason to talk to one that has ended.
    for (const auto& [group, table] : topology_->tables) {
      for (const auto& [member, holder] : table->holders) {
        if (!topology_->members.contains(member) || refusing_.contains(member))
          host_.probe({group, member, 0}, holder.address);
      }
    }
  }
  look_at_leave();
}

void Agent::on_refused(MemberId member) {
  refused_at_[member] = ticks_;
  if (refusing_.insert(member).second) stir();
}

void Agent::keep_alive() {
  if (has_failed_disk_ || std::exchange(is_renewing_, true)) return;
  registry_.keep_alive([this](const Registry::Failure& failure) {
    host_.post([this, failure] {
      is_renewing_ = false;
      if (failure) return on_trouble(*failure);
      if (!std::exchange(has_lease_, true)) stir();
    });
  });
}

void Agent::stir() {
  is_stirred_ = true;
  if (!is_in_round_) begin_round();
}

void Agent::begin_round() {
  if (has_stopped_) return;
  is_in_round_ = true;
  is_stirred_ = false;
  ripe_errands_ = errands_.size();
  registry_.read(records_.prefix(),
                 [this](Registry::Records records, const Registry::Failure& failure) {
                   host_.post([this, records = std::move(records), failure] {
                     if (!failure) return on_read(records);
                     on_trouble(*failure);
                     answer_errands(failure);
                     is_in_round_ = false;
                   });
                 });
}

void Agent::end_round() {
  is_in_round_ = false;
  if (is_stirred_) begin_round();
}

void Agent::on_trouble(const Error& error) {
  if (!topology_) return stop(error);
  if (!std::exchange(trouble_, error))
    host_.log(
        fmt::format("{}; partitions go on serving, but none can move or fail over", error.what()));
  for (const Seeding& seeding : std::exchange(seedings_, {})) {
    // Its record may have landed already, so it seeds the group once etcd is back.
    seeding.done(seeding.group.empty() ? std::optional(error) : std::nullopt);
  }
}

void Agent::stop(const Error& why) {
  const bool was_serving = !std::exchange(has_stopped_, true) && topology_;
  trouble_ = why;
  if (was_serving && was_registered_) host_.fail(why);
  ripe_errands_ = errands_.size();
  answer_errands(why);
  for (const Seeding& seeding : std::exchange(seedings_, {})) seeding.done(why);
  if (leaving_) std::exchange(leaving_, std::nullopt)->done();
}

void Agent::on_read(const Registry::Records& records) {
  if (has_stopped_) return;
  try {
    records_.take(records);
    if (records_.topology().grid == 0 && !topology_ && !options_.saved) return found();
    if (!adopt()) return;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::disk_failed) return stop(error);
    // It can't follow the table, so others must take its partitions.
    on_trouble(error);
    answer_errands(error);
    has_failed_disk_ = true;
    is_in_round_ = has_lease_ = false;
    return;
  }
  if (std::exchange(trouble_, std::nullopt)) host_.log("etcd can be used again");
  answer_errands(std::nullopt);
  answer_seedings();
  look_at_leave();
  if (has_stopped_ || !write_next()) end_round();
}

void Agent::found() {
  Topology first{.grid = options_.own_data,
                 .catalog = std::make_shared<Catalog>(options_.own_spaces)};
  for (const auto& [name, schema] : first.catalog->spaces()) {
    const std::string& group = schema->definition().options.group;
    if (first.tables.contains(group)) continue;
    // The data counts as that of an earlier start, from which this one takes over.
    const auto table = std::make_shared<PartitionTable>();
    table->revision = 1;
    table->holders[~self_.id] = {self_.data_for(group), self_.address, self_.host, self_.shards,
                                 true};
    for (Placement& placement : table->placements) placement.in_sync = {~self_.id};
    first.tables[group] = table;
  }
  write(records_.all(first));
}

// False if the member has stopped.
bool Agent::adopt() {
  const Topology& read = records_.topology();
  const Topology* const known =
      topology_ ? topology_.get() : (options_.saved ? &*options_.saved : nullptr);
  if (known != nullptr && !follows(read, *known)) {
    stop({ErrorCode::unavailable,
          fmt::format("etcd has {} the grid {} that this member is part of: it was wiped or "
                      "restored, or is the wrong one. "
                      "With all members stopped, `tuplegrid cluster rebuild` writes the records "
                      "again from their data folders",
                      read.grid == known->grid ? "older records of" : "lost", options_.grid_name)});
    return false;
  }
  if (known == nullptr && !options_.own_spaces.spaces().empty() && read.grid != options_.own_data) {
    stop({ErrorCode::invalid_argument,
          fmt::format(
              "the data folder has spaces of its own, so it can start a cluster but can't join {}",
              options_.grid_name)});
    return false;
  }
  const bool is_new =
      !topology_ || read.catalog != topology_->catalog || read.tables != topology_->tables;
  // Saved before anyone acts on it, so that the folders together never know less than was relied
  // on.
  if (is_new) host_.save(read);
  if (is_new || read.members != topology_->members)
    host_.adopt(topology_ = std::make_shared<Topology>(read));
  if (!is_registered()) settled_ticks_ = 0;
  was_registered_ |= is_registered();
  return true;
}

// Another member with this one's data is its last start, whose lease is about to end, or else the
// folder was copied.
bool Agent::awaits_its_twin() {
  for (const auto& [group, data] : self_.seeds) {
    const MemberRecord* const twin = outlook(group).owner_of(data);
    if (twin == nullptr || twin->address == self_.address || refusing_.contains(twin->id)) continue;
    host_.probe({group, twin->id, 0}, twin->address);
    if (ticks_ > time_for_a_twin) {
      stop({ErrorCode::invalid_argument,
            fmt::format("the member at {} runs on this data folder, or on a copy of it",
                        twin->address)});
    }
    return true;
  }
  return false;
}

bool Agent::is_registered() const { return topology_ && topology_->members.contains(self_.id); }

Outlook Agent::outlook(const std::string& group) const {
  return {self_, group, *topology_, refusing_, settled_ticks_ >= time_to_register};
}

// False if there is nothing to write.
bool Agent::write_next() {
  std::map<std::string, Wishes> wishes;
  has_failed_disk_ = false;
  for (const auto& [group, data] : self_.seeds)
    has_failed_disk_ |= (wishes[group] = host_.wishes(group)).has_failed_disk;
  if (has_failed_disk_) has_lease_ = false;
  if (!was_registered_ && awaits_its_twin()) return false;
  // It has a say in the others too, or nobody would notice that their last seeders have ended.
  for (const auto& [group, table] : topology_->tables) wishes.try_emplace(group);
  if (has_lease_ && (!is_registered() || topology_->members.at(self_.id) != self_)) {
    write({records_.member(self_)},
          [this](bool, const Registry::Failure& failure) { has_lease_ &= !failure; });
    return true;
  }
  for (Errand& errand : errands_) {
    if (ripe_errands_ == 0) break;
    --ripe_errands_;
    if (run_errand(errand)) return true;
    is_stirred_ |= errand.answer.has_value();
  }
  if (!is_registered() || topology_->members.at(self_.id) != self_ || has_failed_disk_)
    return false;
  return std::ranges::any_of(wishes, [&](const auto& item) {
    PartitionTable table = topology_->table(item.first);
    reconcile(table, outlook(item.first), item.second);
    return write_table(item.first, std::move(table), item.second.needs_new_revision);
  });
}

bool Agent::write_table(const std::string& group, PartitionTable table, bool is_forced,
                        std::function<void(bool, const Registry::Failure&)> then) {
  if (!is_forced && table == topology_->table(group)) return false;
  ++table.revision;
  write({records_.table(group, table)}, std::move(then));
  return true;
}

void Agent::write(std::vector<Registry::Swap::Write> writes,
                  std::function<void(bool, const Registry::Failure&)> then) {
  registry_.swap(records_.swap(std::move(writes)),
                 [this, then = std::move(then)](bool swapped, const Registry::Failure& failure) {
                   host_.post([this, then, swapped, failure] {
                     if (has_stopped_) return;
                     if (then) then(swapped, failure);
                     if (failure) on_trouble(*failure);
                     is_in_round_ = false;
                     if (!failure) begin_round();
                   });
                 });
}

void Agent::answer_seedings() {
  std::vector<Seeding> waiting;
  for (Seeding& seeding : std::exchange(seedings_, {})) {
    bool is_placed = is_registered();
    std::optional<Error> refusal;
    for (const auto& [group, data] : self_.seeds) {
      if (!seeding.group.empty() && group != seeding.group) continue;
      is_placed &= topology_->table(group).holders.contains(self_.id) || self_.is_leaving;
      if (self_.has_folder || !topology_->catalog->has_durable_spaces(group)) continue;
      refusal.emplace(
          ErrorCode::invalid_argument,
          fmt::format(
              "the group {} has durable spaces, which only a member with a data folder can seed",
              group));
    }
    if (refusal) self_.seeds.erase(seeding.group);
    refusal || is_placed ? seeding.done(refusal) : waiting.push_back(std::move(seeding));
  }
  std::ranges::move(waiting, std::back_inserter(seedings_));
}

void Agent::look_at_leave() {
  if (!leaving_ || !topology_) return;
  std::size_t held = 0;
  for (const auto& [group, table] : topology_->tables) {
    for (const Placement& placement : table->placements) {
      // With nobody to take it, a folder keeps it for the next start.
      const bool may_go =
          placement.target.empty() && (self_.has_folder || placement.in_sync.size() > 1);
      held +=
          contains(placement.target, self_.id) || (contains(placement.in_sync, self_.id) && !may_go)
              ? 1
              : 0;
    }
  }
  const engine::Time now = host_.steady_time();
  bool is_copying = false;
  for (const auto& [group, data] : self_.seeds) is_copying |= host_.wishes(group).is_copying;
  if (std::exchange(leaving_->held, held) != held || is_copying) leaving_->progress_at = now;
  const bool gives_up = now - leaving_->progress_at >=
                        (trouble_ ? std::min<Duration>(leaving_->patience, std::chrono::seconds(3))
                                  : leaving_->patience);
  if (held > 0 && !gives_up) return;
  if (held > 0)
    host_.log(fmt::format("leaving with {} partitions that no other member has taken", held));
  has_stopped_ = true;
  ripe_errands_ = errands_.size();
  answer_errands(Error(ErrorCode::unavailable, "the member has left"));
  registry_.resign([this, done = std::exchange(leaving_, std::nullopt)->done](
                       const Registry::Failure&) { host_.post(done); });
}

}  // namespace tuplegrid::net
