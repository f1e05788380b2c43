#pragma once

#include <fcntl.h>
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
  ~Descriptor() { close(); }

  void close() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
  }

  /// Negative once it is closed.
  int get() const { return number_; }

 private:
  int number_;
};

struct Pipe {
  static Pipe open() {
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) != 0) fail_with_errno("make a pipe");
    return {{ends[0], "make a pipe"}, {ends[1], "make a pipe"}};
  }

  Descriptor reading;
  Descriptor writing;
};

}  // namespace tuplegrid::cli
