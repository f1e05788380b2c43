#pragma once

// Binds a class by its signatures: each argument is copied from Python, the call runs without the
// GIL, and its result goes through `give`. An options struct is given as keywords.

#include <tuple>

#include "python/grid.h"

namespace tuplegrid::python {

/// A Key that is read as one, and not as a list of values.
struct KeyArgument {
  Key key;
  operator KeyView() const { return key; }
};

inline void read(Given given, KeyArgument& argument) { argument.key = key_of(given); }

// clang-format off
/// What holds an argument of this type.
template <class T> struct Owner { using Type = T; };
template <> struct Owner<std::string_view> { using Type = std::string; };
template <> struct Owner<ValueView> { using Type = Value; };
template <> struct Owner<TupleView> { using Type = Tuple; };
template <> struct Owner<KeyView> { using Type = KeyArgument; };
template <class T> using Owned = typename Owner<std::remove_cvref_t<T>>::Type;
// clang-format on

struct AnyVisitor {
  void operator()(const char*, auto&) const {}
};

template <class T>
concept OptionsStruct = requires(T options, AnyVisitor visit) { each_option(options, visit); };

template <class T>
using Passed = std::conditional_t<OptionsStruct<Owned<T>>, const py::kwargs&, py::handle>;

template <class T>
Owned<T> argument_of(Passed<T> passed) {
  if constexpr (OptionsStruct<Owned<T>>) {
    return options_of<Owned<T>>(passed);
  } else {
    Owned<T> argument{};
    try {
      read(Given(passed), argument);
    } catch (const py::cast_error&) {
      throw py::type_error(fmt::format("an argument can't be {}", std::string(py::repr(passed))));
    }
    return argument;
  }
}

template <class T>
py::object give_closable(const SessionPointer& session, T object) {
  return py::cast(Closable<T>{{session, std::make_shared<T>(std::move(object))}});
}

/// Data stays behind, in case it must be put back. A handle needs no undoing, and moves.
template <class T>
T copy_or_move(T& item) {
  if constexpr (std::copy_constructible<T>) {
    return item;
  } else {
    return std::move(item);
  }
}

template <class T>
class Binding {
 public:
  using Self = Closable<T>;

  Binding(py::module_& module, const char* name) : type_(module, name) {}

  py::class_<Self>& type() { return type_; }

  /// A constructor that takes a Grid or a Space, and then these. What `IsKept` goes on until it is
  /// closed, whether or not Python keeps it.
  template <class Parent, bool IsKept, class... Arguments, class... Names>
  Binding& init(const Names&... names) {
    const auto make = [](const Parent& parent, Passed<Arguments>... passed) {
      const std::tuple<Owned<Arguments>...> arguments{argument_of<Arguments>(passed)...};
      Self self{parent.derive([&](const auto& from) {
        return std::apply([&](const auto&... each) { return std::make_shared<T>(from, each...); },
                          arguments);
      })};
      if (IsKept) parent.session()->kept.insert(self.handle.get());
      return self;
    };
    type_.def(py::init(make), names...);
    return *this;
  }

  template <class Result, class... Arguments, class... Names>
  Binding& method(const char* name, Result (T::*member)(Arguments...) const,
                  const Names&... names) {
    type_.def(name, calling<Arguments...>(member), names...);
    return *this;
  }

  template <class Result>
  Binding& property(const char* name, Result (T::*member)() const) {
    type_.def_property_readonly(name, calling<>(member));
    return *this;
  }

  /// A method that takes these arguments and a timeout, and gives an optional. If the wait is
  /// interrupted, `undo` is given the object and what had come.
  template <class... Arguments, class Member, class Undo, class... Names>
  Binding& waiting(const char* name, Member member, Undo undo, const Names&... names) {
    const auto wait = [member, undo, longest = longest_](
                          const Self& self, Passed<Arguments>... passed, py::handle timeout) {
      const std::tuple<Owned<Arguments>...> arguments{argument_of<Arguments>(passed)...};
      // A share of its own, for `undo`, which runs without the GIL.
      const Self own{{self.handle.session(), self.share()}};
      const T& object = *own.handle.get();
      const auto attempt = [&](Duration left) {
        return without_gil([&] {
          return std::apply([&](const auto&... each) { return (object.*member)(each..., left); },
                            arguments);
        });
      };
      return wait_for(
          duration_of(timeout), attempt,
          [&](auto& item) { return give(own.handle.session(), copy_or_move(item)); },
          [&](const auto& item) { undo(object, item); }, longest);
    };
    type_.def(name, wait, names...);
    return *this;
  }

  /// For the waits that are bound from now on.
  Binding& with_slices_of(Duration length) {
    longest_ = length;
    return *this;
  }

  Binding& closable() {
    type_.def("close", &Self::close);
    close_on_leaving(type_);
    return *this;
  }

 private:
  template <class... Arguments, class Member>
  static auto calling(Member member) {
    return [member](const Self& self, Passed<Arguments>... passed) -> py::object {
      const std::tuple<Owned<Arguments>...> arguments{argument_of<Arguments>(passed)...};
      const auto call = [&](const T& object) {
        return std::apply([&](const auto&... each) { return (object.*member)(each...); },
                          arguments);
      };
      if constexpr (std::is_void_v<std::invoke_result_t<decltype(call), T&>>) {
        self.call(call);
        return py::none();
      } else {
        return give(self.handle.session(), self.call(call));
      }
    };
  }

  py::class_<Self> type_;
  Duration longest_ = slice;
};

/// For a wait that only reads, or whose result undoes itself as it ends.
inline constexpr auto nothing_to_undo = [](const auto&, const auto&) {};

}  // namespace tuplegrid::python
