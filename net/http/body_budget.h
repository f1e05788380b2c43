#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "net/http/refusal.h"

namespace tuplegrid::http {

/// Bounds the memory of request bodies, each and together.
class BodyBudget {
 public:
  /// One body's part of it. It grows on one thread, and may end on any.
  class Share {
   public:
    explicit Share(BodyBudget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { budget_.used_bytes_ -= bytes_; }

    /// Throws a Refusal if the body can't be this large.
    void cover(std::uint64_t body_bytes) {
      if (body_bytes > budget_.each_bytes_) {
        throw Refusal({ErrorCode::too_large,
                       fmt::format("a request's body has at most {} bytes", budget_.each_bytes_)});
      }
      if (body_bytes <= std::max(bytes_, free_bytes)) return;
      const std::size_t all_bytes = budget_.each_bytes_ * largest_at_once;
      if (budget_.used_bytes_ - bytes_ + body_bytes > all_bytes) {
        throw Refusal::busy(fmt::format("{} MiB of request bodies", all_bytes >> 20));
      }
      budget_.used_bytes_ += body_bytes - bytes_;
      bytes_ = body_bytes;
    }

   private:
    BodyBudget& budget_;
    std::size_t bytes_ = 0;
  };

  /// A body can hold the largest tuple in base64, with room to spare, or a long array.
  explicit BodyBudget(std::size_t max_tuple_bytes)
      : each_bytes_(std::max(max_tuple_bytes / 2 * 3, std::size_t{8} << 20)) {}

 private:
  static constexpr std::size_t largest_at_once = 4;
  /// A body this small doesn't count, so that large ones never shut out the usual requests.
  static constexpr std::size_t free_bytes = std::size_t{16} << 10;

  std::size_t each_bytes_;
  std::atomic<std::size_t> used_bytes_ = 0;
};

}  // namespace tuplegrid::http
