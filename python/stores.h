#pragma once

// The patterns that keep copies of a space's tuples: in this process, or in a backing store.

#include "python/pattern_values.h"
#include "tuplegrid/patterns/backing_store.h"
#include "tuplegrid/patterns/live_view.h"

namespace tuplegrid::python {

void each_option(patterns::StoredSpaceOptions& options, auto& visit) {
  visit("write_delay", options.write_delay);
  visit("log", options.log);
}

/// As far as a store needs it.
inline void read(Given given, Definition& definition) {
  read(Given(given.attr("name")), definition.name);
  read(Given(given.attr("key")), definition.key);
  for (const py::handle field : given.attr("fields")) {
    definition.fields.push_back({field.attr("name").cast<std::string>(),
                                 argument_of<Type>(field.attr("type")),
                                 field.attr("required").cast<bool>()});
  }
}

inline py::object give(const SessionPointer&, const patterns::StoreWrite& write) {
  return py::make_tuple(to_python(write.key), to_python(write.tuple));
}

/// A Python object with `load` and `save`, and perhaps `check`.
class PythonStore final : public patterns::BackingStore {
 public:
  explicit PythonStore(py::handle store)
      : load_(share_function(store.attr("load"))),
        save_(share_function(store.attr("save"))),
        check_(py::hasattr(store, "check") ? share_function(store.attr("check")) : nullptr) {}

  std::optional<Tuple> load(const Key& key) override {
    std::optional<Tuple> tuple;
    ask([&] { read(Given((*load_)(to_python(key))), tuple); });
    return tuple;
  }

  void save(const Collect& collect) override {
    ask([&] {
      // Python may keep the function for longer than `collect` lasts.
      const auto lent = std::make_shared<const Collect*>(&collect);
      (*save_)(py::cpp_function([weak = std::weak_ptr(lent)] {
        const auto current = weak.lock();
        if (!current) throw Error(ErrorCode::invalid_argument, "collect works only inside save");
        return give(SessionPointer(), without_gil(**current));
      }));
    });
  }

  void check(const Key& key) const override {
    if (check_) ask([&] { (*check_)(to_python(key)); });
  }

 private:
  template <class Work>
  static void ask(const Work& work) {
    ask_python([&] {
      try {
        work();
      } catch (const py::error_already_set& error) {
        if (!error.matches(PyExc_Exception) && on_main_thread()) throw;
        throw Error(ErrorCode::callback_failed, fmt::format("the store raised {}", error.what()));
      }
    });
  }

  std::shared_ptr<py::function> load_;
  std::shared_ptr<py::function> save_;
  std::shared_ptr<py::function> check_;
};

inline void bind_caches(py::module_& module) {
  using namespace py::literals;
  using patterns::LiveView, patterns::NearCache;
  Binding<NearCache>(module, "NearCache")
      .init<SpaceHandle, false, patterns::NearCacheOptions>("space"_a)
      .method("get", &NearCache::get, "key"_a)
      .method("put", &NearCache::put, "tuple"_a)
      .method("update", &NearCache::update, "key"_a)
      .method("take", &NearCache::take, "key"_a)
      .method("forget", &NearCache::forget, "key"_a)
      .method("counts", &NearCache::counts)
      .closable();

  const auto open_view = [](const SpaceHandle& space, std::string condition,
                            const py::args& parameters, py::handle patience) {
    const Filter filter = filter_of(std::move(condition), parameters);
    const auto wait = argument_of<std::optional<Duration>>(patience);
    return Closable<LiveView>{space.derive([&](const Space& own) {
      return wait ? std::make_shared<LiveView>(own, filter, *wait)
                  : std::make_shared<LiveView>(own, filter);
    })};
  };
  Binding<LiveView>(module, "LiveView")
      .method("get", &LiveView::get, "key"_a)
      .method("__len__", &LiveView::size)
      .method("entries", &LiveView::entries)
      .method("is_current", &LiveView::is_current)
      .closable()
      .type()
      .def(py::init(open_view), "space"_a, "filter"_a = "", "patience"_a = py::none());
}

inline void bind_stores(py::module_& module) {
  using namespace py::literals;
  using patterns::StoredSpace;
  using Store = Handle<std::shared_ptr<patterns::BackingStore>>;
  const py::class_<Store> store_type(module, "BuiltInStore");
  module.def(
      "sqlite_store",
      [](const std::filesystem::path& file, const std::string& table, py::handle definition) {
        const auto own = argument_of<Definition>(definition);
        return Store(nullptr,
                     without_gil([&] { return patterns::sqlite_store(file, table, own); }));
      },
      "file"_a, "table"_a, "definition"_a);
  module.def(
      "folder_store",
      [](const std::filesystem::path& folder, py::handle definition) {
        const auto own = argument_of<Definition>(definition);
        return Store(nullptr, without_gil([&] { return patterns::folder_store(folder, own); }));
      },
      "folder"_a, "definition"_a);

  const auto open = [](const GridHandle& grid, const SpaceHandle& in_front, py::handle store,
                       const py::kwargs& keywords) {
    const Space& space = in_front.get();
    const auto behind = py::isinstance<Store>(store) ? store.cast<const Store&>().get()
                                                     : std::make_shared<PythonStore>(store);
    const auto options = options_of<patterns::StoredSpaceOptions>(keywords);
    return Closable<StoredSpace>{grid.derive([&](const Grid& own) {
      return std::make_shared<StoredSpace>(own, space, behind, options);
    })};
  };
  Binding<StoredSpace>(module, "StoredSpace")
      .method("get", &StoredSpace::get, "key"_a)
      .method("put", &StoredSpace::put, "tuple"_a)
      .method("remove", &StoredSpace::remove, "key"_a)
      .method("flush", &StoredSpace::flush)
      .method("unsaved", &StoredSpace::unsaved)
      .closable()
      .type()
      .def(py::init(open), "grid"_a, "space"_a, "store"_a, py::keep_alive<1, 3>());
}

}  // namespace tuplegrid::python
