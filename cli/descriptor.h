#pragma once

#include <unistd.h>

#include <string_view>
#include <utility>

#include "cli/message.h"

namespace tuplegrid::cli {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Takes the result of the call that opened it, and fails with "cannot WHAT" if that did.
  Descriptor(int result, std::string_view what) : number_(result) {
    if (result < 0) fail_with_errno(what);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace tuplegrid::cli
