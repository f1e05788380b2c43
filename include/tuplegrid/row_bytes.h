#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <string_view>

namespace tuplegrid::engine {

/// For the library: a tuple's copy of a stored row. Most rows fit inside it, which spares reading
/// an entry its one allocation.
class RowBytes {
 public:
  // Written out, since a defaulted one would have `RowBytes()` zero the bytes.
  RowBytes() noexcept {}
  explicit RowBytes(std::string_view row) { assign(row); }
  RowBytes(const RowBytes& other) { assign(other.view()); }
  RowBytes(RowBytes&& other) noexcept { take(other); }
  RowBytes& operator=(const RowBytes& other) {
    if (this != &other) assign(other.view());
    return *this;
  }
  RowBytes& operator=(RowBytes&& other) noexcept {
    if (this != &other) take(other);
    return *this;
  }

  const char* data() const { return outside_ ? outside_.get() : inside_.data(); }

 private:
  std::string_view view() const { return {data(), size_}; }

  void assign(std::string_view row) {
    size_ = row.size();
    outside_.reset(size_ > inside_.size() ? new char[size_] : nullptr);
    row.copy(outside_ ? outside_.get() : inside_.data(), size_);
  }

  void take(RowBytes& other) {
    size_ = other.size_;
    outside_ = std::move(other.outside_);
    if (!outside_ && size_ > 0) std::memcpy(inside_.data(), other.inside_.data(), size_);
    other.size_ = 0;
  }

  std::size_t size_ = 0;
  std::unique_ptr<char[]> outside_;
  std::array<char, 128> inside_;
};

}  // namespace tuplegrid::engine
