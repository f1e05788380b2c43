#pragma once

#include <absl/container/flat_hash_map.h>

#include <list>
#include <string>

#include "browser/event_record.h"

namespace tuplegrid::browser {

/// Pending events, at most one for each key: the one that leads from what the listener last heard
/// of that key to its latest state.
class ConflatedQueue {
 public:
  bool empty() const { return order_.empty(); }
  std::size_t bytes() const { return bytes_; }

  /// `matched_before` is the row that the change replaced or took, if it matched the filter.
  void push(std::string key, const EventRecord& event, engine::Row matched_before);

  /// A page of event records.
  engine::Buffer pop();

 private:
  struct Pending {
    std::string key;
    std::string known_row;  // What the listener's map holds; empty if nothing.
    std::string record;

    std::size_t bytes() const { return 160 + 2 * key.size() + known_row.size() + record.size(); }
  };

  std::list<Pending> order_;
  absl::flat_hash_map<std::string, std::list<Pending>::iterator> by_key_;
  std::size_t bytes_ = 0;
  engine::Buffer scratch_;
};

}  // namespace tuplegrid::browser
