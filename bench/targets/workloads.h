#pragma once

// Each workload sets up its sides, enters them in the contest and runs it.

#include "bench/harness/contest.h"
#include "bench/harness/stage.h"

namespace tuplegrid::bench {

// listeners.cpp
void listeners_beside_peers(Contest& contest);
void ever_more_listeners(Contest& contest);
void threshold_listeners(Contest& contest);
void mixed_listeners(Contest& contest);

// fan_out.cpp
void fan_out(Contest& contest);

// pipelines.cpp
void pipelined_puts(Contest& contest);
void pipelined_gets(Contest& contest);
void secured_puts(Contest& contest);
void secured_gets(Contest& contest);
void many_connections(Contest& contest);
void durable_puts(Contest& contest);
void replicated_puts(Contest& contest);
void two_shards(Contest& contest);

// cluster.cpp
enum class Failure { killed, frozen };
void failover(Contest& contest, Failure failure);
void get_during_transfer(Contest& contest);

// latencies.cpp
void bare_round_trip(Contest& contest);
void blocking_get(Contest& contest);
void blocking_get_unpolled(Contest& contest);
void blocking_get_on_busy_cores(Contest& contest);
void put_to_listener(Contest& contest);
void get_during_scan(Contest& contest);
void get_during_growth(Contest& contest);

// queues.cpp
void put_lock_and_complete(Contest& contest);
void put_and_take(Contest& contest);
void take_behind_backlog(Contest& contest);

// scans.cpp
void plain_scan(Contest& contest);
void computed_scan(Contest& contest);

// single_calls.cpp
void embedded_gets_and_puts(Contest& contest);
void embedded_gets(Contest& contest);
void embedded_puts(Contest& contest);

// footprint.cpp
void resident_memory(Contest& contest);
void idle_cpu(Contest& contest);

// scale.cpp
void ten_times_the_rows(Contest& contest);

// ycsb.cpp
void ycsb_mixes(Contest& contest);

// recovery.cpp
void restart(Contest& contest);
void get_during_checkpoint(Contest& contest);

// python.cpp
void python_calls(Contest& contest);

// imports.cpp
void import_random_keys(Contest& contest);
void import_ascending_keys(Contest& contest);

// patterns.cpp
enum class Asking { same_template, new_template };
void linda_beside_rinda(Contest& contest, Place place, Asking asking);
void linda_among_a_million(Contest& contest, Place place, Asking asking);
void near_cache_hit(Contest& contest);
void each_pattern(Contest& contest, Place place);

// timers.cpp
void idle_timers(Contest& contest);
void get_during_timers(Contest& contest);

}  // namespace tuplegrid::bench
