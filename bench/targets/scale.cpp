// A server with 10M rows against one with 1M. Each figure is for one row, so a ratio of 1 means
// that the cost grows just as the job does.

#include "bench/harness/grids.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

class LoadedServer {
 public:
  explicit LoadedServer(std::int64_t rows) : rows_(rows), keys_(0, rows) {
    const Meter meter(server_.id());
    put_people(people_, {0, rows});
    loading_ = meter.rate(static_cast<std::uint64_t>(rows));
    require_people(people_, rows);
    matching_ = people_.count(filter_);
  }

  Sample loading(Seconds) { return loading_; }

  Sample memory(Seconds) {
    return {static_cast<double>(server_.process().resident_bytes() - empty_bytes_) /
            static_cast<double>(rows_)};
  }

  Sample gets(Seconds length) {
    return measure_rate(length, server_.id(), [&] {
      while (batch_.size() < depth) batch_.get(keys_.next());
      for (const Result& result : batch_.run())
        require(result.entry.has_value(), "a get found nothing");
      return depth;
    });
  }

  Sample puts(Seconds length) {
    return measure_rate(length, server_.id(), [&] {
      while (batch_.size() < depth) batch_.put(person(keys_.next()));
      require_written(batch_.run());
      return depth;
    });
  }

  Sample scans(Seconds length) {
    return measure_rate(length, server_.id(), [&] {
      require(people_.count(filter_) == matching_, "two scans disagree");
      return rows_;
    });
  }

 private:
  static constexpr std::size_t depth = 4 * batch_size;

  std::int64_t rows_;
  RandomKeys keys_;
  Filter filter_ = "age > 30 AND score > 0.5";
  GridServer server_;
  Grid grid_ = server_.connect();
  Space people_ = people_in(grid_);
  Batch batch_ = people_.batch();
  std::size_t empty_bytes_ = server_.process().resident_bytes();
  Sample loading_;
  std::uint64_t matching_ = 0;
};

}  // namespace

void ten_times_the_rows(Contest& contest) {
  LoadedServer large(10 * population);
  LoadedServer usual(population);
  const auto enter = [&](Sample (LoadedServer::*figure)(Seconds)) {
    contest.add_ours("10M rows", [&, figure] { return (large.*figure)(contest.length()); });
    contest.add_peer("1M rows", [&, figure] { return (usual.*figure)(contest.length()); });
  };
  const auto compare_timed = [&](const char* part, const char* work, auto figure) {
    enter(figure);
    contest.run();
    contest.report_part(part, work);
  };
  enter(&LoadedServer::memory);
  contest.run_once();
  contest.report_part("memory", "Resident bytes an entry, 10M against 1M", units::bytes);
  enter(&LoadedServer::loading);
  contest.run_once();
  contest.report_part("load", "Filling a space, 10M against 1M");
  compare_timed("get", "Served gets in 256s, 10M against 1M", &LoadedServer::gets);
  compare_timed("put", "Served puts in 256s, 10M against 1M", &LoadedServer::puts);
  compare_timed("scan", "Scan, 10M against 1M", &LoadedServer::scans);
}

}  // namespace tuplegrid::bench
