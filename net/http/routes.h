#pragma once

#include "net/http/call.h"

// The handlers. openapi.yaml says what each does.

namespace tuplegrid::http {

/// Throws `unavailable` if a partition is. Counting the spaces' entries would find that out only
/// after a timeout, and whoever polls for them gives up sooner.
void require_every_partition(const GridStatus& status);

void list_spaces(const Call& call);
void create_space(const Call& call);
void show_space(const Call& call);
void drop_space(const Call& call);
void list_members(const Call& call);

void put_entries(const Call& call);
void get_entry(const Call& call);
void put_entry(const Call& call);
void update_entry(const Call& call);
void take_entry(const Call& call);
void query_entries(const Call& call);
void count_entries(const Call& call);
void stream_events(const Call& call);

void take_entries(const Call& call);
void lock_entries(const Call& call);
void complete_lock(const Call& call);
void fail_lock(const Call& call);
void release_lock(const Call& call);
void extend_lock(const Call& call);
void redrive_letters(const Call& call);

void report_metrics(const Call& call);

}  // namespace tuplegrid::http
