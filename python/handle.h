#pragma once

#include <memory>
#include <thread>
#include <unordered_set>
#include <utility>

#include "python/interpreter.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::python {

/// Lasts while Python has the Grid or anything that came from it.
struct Session {
  Grid grid;
  /// What goes on until it is closed, since Python code seldom keeps what it doesn't use again.
  /// Guarded by the GIL.
  std::unordered_set<std::shared_ptr<Listener>> listeners{};
  std::unordered_set<std::shared_ptr<void>> kept{};
};

using SessionPointer = std::shared_ptr<Session>;

/// An object of the C++ API as Python holds it. It is made and dropped with the GIL, and what is
/// inside is called and ended without.
template <class T>
class Handle {
 public:
  Handle(SessionPointer session, T object)
      : owned_(new Owned{std::move(session), std::forward<T>(object)}) {}
  Handle(Handle&&) noexcept = default;

  ~Handle() {
    // The threads behind it weren't copied, and its session is still the parent's.
    if (is_inherited()) std::ignore = owned_.release();
    if (owned_) without_gil([&] { owned_.reset(); });
  }

  bool is_inherited() const { return generation_ != process_generation; }
  bool is_usable() const { return owned_ && !is_inherited(); }
  const SessionPointer& session() const { return owned().session; }
  T& get() const { return owned().object; }

  template <class Work>
  auto call(const Work& work) const {
    T& object = get();
    return without_gil([&] { return work(object); });
  }

  /// A handle, in the same session, of what `make` gives.
  template <class Make>
  auto derive(const Make& make) const {
    return Handle<std::invoke_result_t<Make, T&>>(session(), call(make));
  }

  /// For what the C++ API gives to one thread at a time.
  class Claim {
   public:
    explicit Claim(Handle& handle) : is_claimed_(&handle.owned().is_claimed) {
      if (std::exchange(*is_claimed_, true)) {
        throw Error(ErrorCode::invalid_argument,
                    "another thread or task is using this object; give each its own");
      }
    }
    Claim(const Claim&) = delete;
    ~Claim() { *is_claimed_ = false; }

   private:
    bool* is_claimed_;
  };

  template <class Work>
  auto call_alone(const Work& work) {
    const Claim claim(*this);
    return call(work);
  }

 private:
  struct Owned {
    SessionPointer session;
    T object;
    bool is_claimed = false;
  };

  Owned& owned() const {
    if (!is_inherited()) return *owned_;
    throw Error(ErrorCode::closed,
                "this was made before a fork, and belongs to the parent process; connect again");
  }

  std::unique_ptr<Owned> owned_;
  unsigned generation_ = process_generation;
};

/// Drops something that joins its threads as it ends. A callback may be on one of those.
inline void dispose(const SessionPointer& session, std::shared_ptr<void> object) {
  auto drop = [session, object = std::move(object)]() mutable { object.reset(); };
  if (callback_depth > 0) return std::thread(std::move(drop)).detach();
  without_gil([&] { drop(); });
}

/// For an object with no `close` in C++, which Python can still end at a time of its choosing. The
/// calls under way share it, so it doesn't end beneath them.
template <class T>
struct Closable {
  explicit Closable(Handle<std::shared_ptr<T>> given) : handle(std::move(given)) {}
  Closable(Closable&&) noexcept = default;

  ~Closable() {
    // Python may collect it anywhere, even inside one of its own callbacks.
    if (callback_depth > 0 && handle.is_usable() && handle.get().use_count() == 1) close();
  }

  std::shared_ptr<T> share() const {
    if (!handle.get()) throw Error(ErrorCode::closed, "this object was closed");
    return handle.get();
  }

  template <class Work>
  auto call(const Work& work) const {
    std::shared_ptr<T> own = share();
    return without_gil([&] { return work(*std::exchange(own, nullptr)); });
  }

  void close() {
    if (handle.is_inherited()) return;
    if (handle.session()) handle.session()->kept.erase(handle.get());
    dispose(handle.session(), std::move(handle.get()));
  }

  Handle<std::shared_ptr<T>> handle;
};

/// Makes `with` close the object, by its own `close`.
inline void close_on_leaving(const py::object& type) {
  type.attr("__enter__") =
      py::cpp_function([](const py::object& self) { return self; }, py::is_method(type));
  type.attr("__exit__") = py::cpp_function(
      [](const py::object& self, const py::args&) { self.attr("close")(); }, py::is_method(type));
}

}  // namespace tuplegrid::python
