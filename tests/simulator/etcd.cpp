#include "tests/simulator/etcd.h"

namespace tuplegrid::simulator {
namespace {

constexpr Duration call_timeout = 1s;

std::string describe(const net::PartitionTable& table) {
  const auto names = [&](const net::MemberIds& members) {
    std::string text;
    for (const net::MemberId id : members)
      text += fmt::format(" {}/{:04x}", table.holders.at(id).address, id & 0xffff);
    return text;
  };
  std::map<std::string, std::vector<int>> alike;
  int partition = 0;
  for (const net::Placement& one : table.placements) {
    alike[fmt::format("epoch {}:{} ->{}", one.epoch, names(one.in_sync), names(one.target))]
        .push_back(partition++);
  }
  std::string text = fmt::format("revision {}, era {}", table.revision, table.era);
  for (const auto& [placement, partitions] : alike)
    text +=
        fmt::format("\n             {} ({} from {})", placement, partitions.size(), partitions[0]);
  return text;
}

}  // namespace

class Etcd::Connection final : public net::Registry {
 public:
  Connection(Etcd& etcd, Process& process) : etcd_(etcd), process_(process) {}

  void read(const std::string& prefix, std::function<void(Records, const Failure&)> done) override {
    const auto records = std::make_shared<Records>();
    const auto work = [&etcd = etcd_, prefix, records] {
      *records = etcd.store_.read(prefix);
      for (const auto& [key, record] : *records) etcd.load_.bytes += record.value.size();
      return Failure();
    };
    etcd_.request(process_, no_wait, work,
                  [done, records](const Failure& failure) { done(std::move(*records), failure); });
  }

  void swap(const Swap& swap, std::function<void(bool, const Failure&)> done) override {
    World& world = etcd_.world_;
    const bool is_late = world.one_in(etcd_.weather_.late_swaps);
    const auto swapped = std::make_shared<bool>();
    ++etcd_.swaps_under_way_;
    const std::shared_ptr<void> under_way(nullptr,
                                          [&count = etcd_.swaps_under_way_](void*) { --count; });
    auto work = [&etcd = etcd_, site = process_.site, swap, lease = *lease_, swapped, is_late,
                 under_way] {
      const net::RecordStore::Outcome outcome = etcd.store_.swap(swap, lease);
      for (const Swap::Write& write : swap.writes) etcd.load_.bytes += write.value.size();
      *swapped = outcome.swapped;
      if (!outcome.swapped) return outcome.failure;
      etcd.world_.trace("{} writes {}", site, swap.writes[0].key);
      if (is_late) etcd.world_.note("swap landed after its timeout");
      etcd.on_change();
      return Failure();
    };
    etcd_.request(process_, is_late ? call_timeout + world.between(no_wait, 1s) : no_wait,
                  std::move(work),
                  [done, swapped](const Failure& failure) { done(*swapped && !failure, failure); });
  }

  void keep_alive(std::function<void(const Failure&)> done) override {
    const auto work = [&etcd = etcd_, lease = lease_] {
      if (!etcd.store_.is_alive(*lease)) *lease = etcd.store_.grant();
      return etcd.renew(*lease), Failure();
    };
    etcd_.request(process_, no_wait, work, done);
  }

  void resign(std::function<void(const Failure&)> done) override {
    etcd_.request(
        process_, no_wait, [&etcd = etcd_, lease = *lease_] { return etcd.end(lease), Failure(); },
        done);
  }

  void watch(const std::string& /*prefix*/, std::function<void()> ring) override {
    etcd_.doorbells_.emplace_back(&process_, std::move(ring));
  }

 private:
  Etcd& etcd_;
  Process& process_;
  std::shared_ptr<Lease> lease_ = std::make_shared<Lease>();
};

std::unique_ptr<net::Registry> Etcd::connect(Process& process) {
  return std::make_unique<Connection>(*this, process);
}

void Etcd::request(Process& process, Duration lateness, std::function<Failure()> work,
                   std::function<void(const Failure&)> done) {
  const auto answer = [this, &process, done = std::move(done)](Duration wait,
                                                               const Failure& failure) {
    world_.after(wait, process, [done, failure] { done(failure); });
  };
  const auto refuse = [answer](Duration wait) {
    answer(wait, Error(ErrorCode::unavailable, "etcd doesn't answer"));
  };
  const Network::Way there{process.site, etcd_site};
  const Network::Way back{etcd_site, process.site};
  ++load_.requests;
  if (outages_ > 0) return refuse(network_.delay(there));
  if (network_.is_cut(there)) return refuse(call_timeout);
  if (lateness != no_wait) return refuse(call_timeout), world_.after(lateness, std::move(work));
  world_.after(network_.delay(there), [this, work = std::move(work), answer, refuse, back] {
    const Failure failure = work();
    network_.is_cut(back) ? refuse(call_timeout) : answer(network_.delay(back), failure);
  });
}

void Etcd::renew(Lease lease) {
  const Duration life =
      std::chrono::seconds(net::Registry::lease_seconds) + world_.between(no_wait, 500ms);
  lease_ends_[lease] = world_.now() + life;
  world_.after(life, [this, lease] {
    const auto found = lease_ends_.find(lease);
    if (found == lease_ends_.end() || found->second > world_.now() || outages_ > 0) return;
    world_.note("lease lapsed");
    end(lease);
  });
}

void Etcd::end(Lease lease) {
  lease_ends_.erase(lease);
  store_.end(lease);
  on_change();
}

void Etcd::come_back() {
  --outages_;
  for (const auto& [lease, end] : lease_ends_) renew(lease);
}

void Etcd::end_all_leases() {
  while (!lease_ends_.empty()) end(lease_ends_.begin()->first);
}

void Etcd::rebuild(const net::Topology& topology) {
  const net::ClusterRecords blank(grid_name);
  if (!store_.swap(blank.swap(blank.all(topology)), 0).swapped) world_.fail("etcd isn't empty");
  on_change();
}

void Etcd::on_change() {
  const net::Topology before = topology();
  records_.take(store_.read(records_.prefix()));
  note_changes(before);
  std::erase_if(doorbells_, [](const auto& doorbell) { return doorbell.first->has_ended; });
  for (const auto& [process, ring] : doorbells_) {
    const Network::Way way{etcd_site, process->site};
    if (world_.one_in(weather_.lost_doorbells)) {
      world_.note("doorbell lost");
    } else if (!network_.is_cut(way)) {
      world_.after(network_.delay(way), *process, ring);
    }
  }
}

void Etcd::note_changes(const net::Topology& before) {
  for (const auto& [group, table] : topology().tables) {
    const net::PartitionTable& old = before.table(group);
    if (&old == table.get()) continue;
    if (world_.is_traced()) world_.trace("table of {}: {}", group, describe(*table));
    bool fails_over = false;
    bool hands_over = false;
    bool adds = false;
    bool drops = false;
    for (std::size_t partition = 0; partition < engine::partition_count; ++partition) {
      const net::Placement& was = old.placements[partition];
      const net::Placement& is = table->placements[partition];
      if (was.epoch == 0) continue;
      if (was.epoch != is.epoch) (is.failover_epoch == is.epoch ? fails_over : hands_over) = true;
      adds |= is.in_sync.size() > was.in_sync.size();
      drops |= was.epoch == is.epoch && is.in_sync.size() < was.in_sync.size();
    }
    if (fails_over) world_.note("failover");
    if (hands_over) world_.note("handover");
    if (adds) world_.note("copy put in sync");
    if (drops) world_.note("backup dropped");
    if (table->era != old.era) world_.note("new era");
  }
}

}  // namespace tuplegrid::simulator
