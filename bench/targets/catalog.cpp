#include "bench/targets/catalog.h"

#include "bench/targets/workloads.h"

namespace tuplegrid::bench {

// clang-format off
std::vector<Benchmark> target_benchmarks() {
  return {
    {{"S1", "Embedded updates, 10,000 threshold listeners", units::operations, {100}}, listeners_beside_peers},
    {{"S2", "Embedded updates, 100,000 threshold listeners", units::operations, {0.5}}, threshold_listeners},
    {{"S3", "The same on ranges, IN lists and ORs", units::operations, {0.25}}, mixed_listeners},
    {{"S4", "Served put, 4 connections × 64", units::operations, {2}}, pipelined_puts},
    {{"S5", "Served get, 4 connections × 64", units::operations, {2}}, pipelined_gets},
    {{"S6", "One blocking get, median", units::microseconds, {3}}, blocking_get},
    {{"S7", "Put to a remote listener's callback, median", units::microseconds, {2}}, put_to_listener},
    {{"S8", "Put, LOCK and complete in batches of 64", units::entries, {5}}, put_lock_and_complete},
    {{"S9", "Put and TAKE in batches of 64", units::entries, {3}}, put_and_take},
    {{"S10", "Filtered TAKE behind 1M other entries", units::entries, {0.8}}, take_behind_backlog},
    {{"S11", "Scan on three plain constraints", units::rows, {10}}, plain_scan},
    {{"S12", "Scan that SQLite must check", units::rows, {1.5}}, computed_scan},
    {{"S13", "Embedded get and put in turn", units::operations, {5}}, embedded_gets_and_puts},
    {{"S13-get", "Embedded get alone", units::operations, {5}}, embedded_gets},
    {{"S13-put", "Embedded put alone", units::operations, {5}}, embedded_puts},
    {{"S14", "Resident bytes an entry beyond the row's 104", units::bytes, {2}}, resident_memory},
    {{"S15", "Durable put, 4 connections × 64", units::operations, {2}}, durable_puts},
    {{"S16", "Restart with 10M entries until ready", units::seconds, {2}}, restart},
    {{"S17", "Put with one synchronous backup, 64 in flight", units::operations, {2}}, replicated_puts},
    {{"S18", "One writer to 100 remote listeners", units::events, {2}}, fan_out},
    {{"S19", "Python put and get, the worst of four", units::operations, {2}}, python_calls},
    {{"S20", "Durable import of 1M CSV rows, random keys", units::rows, {2}}, import_random_keys},
    {{"S20-ascending", "The same with ascending keys", units::rows, {2}}, import_ascending_keys},
    {{"round-trip", "A row there and back on a bare socket, median", units::microseconds, {}}, bare_round_trip},
    {{"connections", "Served get, 50 connections × 1", units::operations, {1}}, many_connections},
    {{"unpolled", "One blocking get with polling off, median", units::microseconds, {1}}, blocking_get_unpolled},
    {{"busy", "One blocking get with both cores busy, median", units::microseconds, {1}}, blocking_get_on_busy_cores},
    {{"scan-pause", "Get during scans, p99.9", units::microseconds, {.bound = 2000}}, get_during_scan},
    {{"growth-pause", "Get while a table grows, p99.9", units::microseconds, {.bound = 2000}}, get_during_growth},
    {{"checkpoint-pause", "Get during a checkpoint of 10M entries, p99.9", units::microseconds, {.bound = 2000}}, get_during_checkpoint},
    {{"timers-pause", "Get while 1M fall due and 1M expire, p99.9", units::microseconds, {.bound = 2000}}, get_during_timers},
    {{"transfer-pause", "Get while a fourth member joins, p99.9", units::microseconds, {.bound = 2000}}, get_during_transfer},
    {{"killed", "The longest put when a member is killed", units::seconds, {.bound = 3}}, with(failover, Failure::killed)},
    {{"frozen", "The longest put when a member is frozen", units::seconds, {.bound = 8}}, with(failover, Failure::frozen)},
    {{"idle", "CPU of an idle server and its client", units::percent, {.bound = 1}}, idle_cpu},
    {{"timers-idle", "The same with 1M delayed and 1M expiring", units::percent, {.bound = 1}}, idle_timers},
    {{"shards", "Embedded put, two shards against one", units::operations, {1.7}}, two_shards},
    {{"tls-put", "Served put with TLS, 4 connections × 64", units::operations, {}}, secured_puts},
    {{"tls-get", "Served get with TLS, 4 connections × 64", units::operations, {}}, secured_gets},
    {{"scale", "Time and memory at 10M rows against 1M", units::rows, {}}, ten_times_the_rows},
    {{"ycsb", "YCSB's mixes A to F, served", units::operations, {}}, ycsb_mixes},
  };
}

std::vector<Benchmark> filter_benchmarks() {
  return {{{"filters", "Embedded updates under 0 to 10,000 filters", units::operations, {}}, ever_more_listeners}};
}

std::vector<Benchmark> pattern_benchmarks() {
  return {
    {{"linda", "Linda write and take, embedded", units::operations, {10}}, with(linda_beside_rinda, Place::embedded, Asking::same_template)},
    {{"linda-new", "Linda write and take, embedded, new templates", units::operations, {10}}, with(linda_beside_rinda, Place::embedded, Asking::new_template)},
    {{"linda-net", "Linda write and take, served", units::operations, {10}}, with(linda_beside_rinda, Place::served, Asking::same_template)},
    {{"linda-net-new", "Linda write and take, served, new templates", units::operations, {10}}, with(linda_beside_rinda, Place::served, Asking::new_template)},
    {{"linda-1M", "Linda among 1M, embedded", units::operations, {0.5}}, with(linda_among_a_million, Place::embedded, Asking::same_template)},
    {{"linda-1M-new", "Linda among 1M, embedded, new templates", units::operations, {0.5}}, with(linda_among_a_million, Place::embedded, Asking::new_template)},
    {{"linda-1M-net", "Linda among 1M, served", units::operations, {0.5}}, with(linda_among_a_million, Place::served, Asking::same_template)},
    {{"linda-1M-net-new", "Linda among 1M, served, new templates", units::operations, {0.5}}, with(linda_among_a_million, Place::served, Asking::new_template)},
    {{"near-cache", "Near-cache hit against a served get", units::operations, {50}}, near_cache_hit},
    {{"patterns", "Each pattern, embedded", units::operations, {}}, with(each_pattern, Place::embedded)},
    {{"patterns-net", "Each pattern, served", units::operations, {}}, with(each_pattern, Place::served)},
  };
}
// clang-format on

}  // namespace tuplegrid::bench
