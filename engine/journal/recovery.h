#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/change_codec.h"
#include "engine/store.h"

namespace tuplegrid::engine {

/// Rebuilds stores from a journal's records, however the partitions were shared out back then.
class Recovery {
 public:
  /// The stores must be empty. Each gets the partitions that leave its index as the remainder.
  explicit Recovery(const std::vector<std::unique_ptr<Store>>& stores);

  void apply(std::string_view record);

  /// Starts an epoch, from `least` on, above every version that may have been given out. It must be
  /// noted as used before any is given from it.
  Epoch begin_epoch(Epoch least);

 private:
  void apply(DecodedChange& decoded);

  const std::vector<std::unique_ptr<Store>>& stores_;
  std::array<Store*, partition_count> by_partition_{};
  std::array<DecodedChange, 32> group_;
  std::optional<Version> highest_;
};

}  // namespace tuplegrid::engine
