#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tuplegrid::engine {

static_assert(std::endian::native == std::endian::little, "rows and frames are little-endian");

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(char* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// Starts to load an address that will soon be read.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  // Without a side effect, GCC drops the call of any function that does nothing but this.
  asm volatile("");
}

/// Bytes that grow at the end. Unlike a std::string's, new room is not filled first.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view bytes) { append(bytes); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }

  char* data() { return data_.get(); }
  const char* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_.get(), size_}; }

  void reserve(std::size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }

  /// Adds `count` bytes for the caller to fill.
  char* extend(std::size_t count) {
    reserve(size_ + count);
    return data_.get() + std::exchange(size_, size_ + count);
  }

  void append(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void put(const T& value) {
    store(extend(sizeof value), value);
  }

  /// Appends the bytes after their size, for `Reader::take_sized`.
  void append_sized(std::string_view bytes) {
    put(static_cast<std::uint32_t>(bytes.size()));
    append(bytes);
  }

  void truncate(std::size_t size) { size_ = size; }

  /// Empties the buffer. It keeps its room, unless one large message inflated it.
  void clear() {
    size_ = 0;
    if (capacity_ > kept_bytes) *this = Buffer();
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  static constexpr std::size_t kept_bytes = std::size_t{2} << 20;

  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  void grow(std::size_t capacity);

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Reads bytes from the front. Reading past the end throws `protocol`.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw_cut_short();
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view take_sized() { return take(get<std::uint32_t>()); }

  template <class T>
  T get() {
    return load<T>(take(sizeof(T)).data());
  }

 private:
  [[noreturn]] static void throw_cut_short();

  std::string_view rest_;
};

}  // namespace tuplegrid::engine
