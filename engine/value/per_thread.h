#pragma once

#include <utility>

namespace tuplegrid::engine {

/// This thread's own T for the use that `Use` names. Unlike a plain `thread_local`, it can be had
/// from the destructor of a static handle, which runs after the thread's own objects have ended.
template <class T, class Use>
T& per_thread() {
  thread_local T* object = nullptr;
  if (object == nullptr) [[unlikely]] {
    thread_local struct Owner {
      ~Owner() { delete std::exchange(object, nullptr); }
    } owner;
    object = new T();
  }
  return *object;
}

}  // namespace tuplegrid::engine
