#pragma once

#include <list>

#include "engine/value/buffer.h"

namespace tuplegrid::browser {

/// Records that wait to be sent, in pages that each end with a whole record.
class PageQueue {
 public:
  static constexpr std::size_t page_bytes = std::size_t{64} << 10;

  bool empty() const { return pages_.empty(); }
  std::size_t bytes() const { return empty() ? 0 : full_bytes_ + pages_.back().size(); }

  /// Where to append one record.
  engine::Buffer& tail() {
    if (empty() || pages_.back().size() >= page_bytes) {
      full_bytes_ = bytes();
      pages_.emplace_back();
    }
    return pages_.back();
  }

  /// Where to append a record that must share a page with the last.
  engine::Buffer& last() { return pages_.back(); }

  std::string_view front() const { return pages_.front().view(); }

  engine::Buffer pop() {
    engine::Buffer page = std::move(pages_.front());
    pages_.pop_front();
    full_bytes_ = empty() ? 0 : full_bytes_ - page.size();
    return page;
  }

 private:
  std::list<engine::Buffer> pages_;
  std::size_t full_bytes_ = 0;
};

}  // namespace tuplegrid::browser
