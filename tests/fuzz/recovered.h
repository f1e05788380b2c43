#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/journal/recovery.h"

namespace tuplegrid::fuzz {

/// The store of a member with one shard, after a start from these records.
inline std::unique_ptr<engine::Store> recovered(std::initializer_list<std::string_view> records) {
  std::vector<std::unique_ptr<engine::Store>> stores;
  stores.push_back(std::make_unique<engine::Store>(engine::all_partitions));
  engine::Recovery recovery(stores);
  for (const std::string_view record : records) recovery.apply(record);
  recovery.begin_epoch(0);
  return std::move(stores[0]);
}

template <class Visit>
void for_each_entry(const engine::Store& store, Visit visit) {
  for (const auto& [id, space] : store.spaces()) {
    for (engine::RowId row = 0; row < space->table().end(); ++row) {
      if (const engine::Stored* const stored = space->table().at(row)) visit(*space, *stored);
    }
  }
}

}  // namespace tuplegrid::fuzz
