#pragma once

#include "python/pattern_values.h"
#include "tuplegrid/patterns/barrier.h"

namespace tuplegrid::python {

/// The constructor of most patterns: a grid, a name, these arguments, and PatternOptions.
template <class T, class... More, class... Names>
Binding<T> named_pattern(py::module_& module, const char* type, const Names&... names) {
  Binding<T> binding(module, type);
  binding.template init<GridHandle, false, std::string, More..., patterns::PatternOptions>(
      py::arg("grid"), py::arg("name"), names...);
  binding.property("space", &T::space);
  return binding;
}

/// A method that changes its object, which one thread at a time may do.
template <class T>
void call_alone(Closable<T>& self, void (T::*member)()) {
  const typename Handle<std::shared_ptr<T>>::Claim claim(self.handle);
  self.call(std::mem_fn(member));
}

inline void bind_blob_space(py::module_& module) {
  using namespace py::literals;
  using patterns::BlobSpace;
  using Self = const Closable<BlobSpace>&;
  py::class_<Closable<BlobSpace>> type =
      Binding<BlobSpace>(module, "BlobSpace")
          .init<GridHandle, false, std::string, patterns::BlobOptions>("grid"_a, "name"_a)
          .property("name", &BlobSpace::name)
          .property("options", &BlobSpace::options)
          .property("space", &BlobSpace::space)
          .method("put", &BlobSpace::put, "bytes"_a, "properties"_a = py::dict())
          .type();
  type.def_static(
      "find",
      [](const GridHandle& grid, const py::kwargs& keywords) {
        const auto search = options_of<patterns::BlobSearch>(keywords);
        return give(grid.session(),
                    grid.call([&](const Grid& own) { return BlobSpace::find(own, search); }));
      },
      "grid"_a);
  type.def_static(
      "having",
      [](py::handle properties) {
        const Filter selector = BlobSpace::having(tuple_of(properties));
        return py::make_tuple(selector.text) + to_python(selector.parameters);
      },
      "properties"_a);
  type.def(
      "count",
      [](Self self, std::string selector, const py::args& parameters) {
        const Filter filter = filter_of(std::move(selector), parameters);
        return self.call([&](const BlobSpace& blobs) { return blobs.count(filter); });
      },
      "selector"_a = "");
  type.def(
      "take",
      [](Self self, std::string selector, const py::args& parameters, py::handle timeout) {
        const Filter filter = filter_of(std::move(selector), parameters);
        const BlobSpace& blobs = *self.handle.get();
        return wait_for(
            duration_of(timeout),
            [&](Duration left) { return without_gil([&] { return blobs.take(filter, left); }); },
            [](const patterns::BlobItem& blob) { return give(nullptr, blob); },
            [&](const patterns::BlobItem& blob) { blobs.put(blob.bytes, blob.properties); });
      },
      "selector"_a = "", "timeout"_a = 0);
}

inline void bind_exchanges(py::module_& module) {
  using namespace py::literals;
  using patterns::Domain, patterns::Linda, patterns::Match, patterns::Template;
  py::class_<Match>(module, "Match")
      .def_static(
          "any", [](py::handle type) { return Match::any(argument_of<Type>(type)); }, "type"_a)
      .def_static(
          "between",
          [](py::handle low, py::handle high) {
            return Match::between(argument_of<Value>(low), argument_of<Value>(high));
          },
          "low"_a, "high"_a)
      .def_static("regex", &Match::regex, "expression"_a);

  const auto write_back = [](const Linda& linda, const patterns::Values& tuple) {
    linda.write(tuple);
  };
  Binding<Linda>(module, "Linda")
      .init<GridHandle, false, std::string, patterns::PatternOptions>("grid"_a,
                                                                      "name"_a = "default")
      .method("write",
              py::overload_cast<const patterns::Values&, Duration>(&Linda::write, py::const_),
              "tuple"_a, "life"_a = INFINITY)
      .waiting<Template>("read", &Linda::read, nothing_to_undo, "wanted"_a, "timeout"_a = INFINITY)
      .waiting<Template>("take",
                         py::overload_cast<const Template&, Duration>(&Linda::take, py::const_),
                         write_back, "wanted"_a, "timeout"_a = INFINITY)
      .method("read_all", &Linda::read_all, "wanted"_a)
      .method("notify", &Linda::notify, "wanted"_a, "notice"_a);

  Binding<Domain>(module, "Domain")
      .init<GridHandle, false, std::string>("grid"_a, "name"_a)
      .property("name", &Domain::name)
      .method("set", &Domain::set, "key"_a, "value"_a)
      .waiting<std::string>("get", &Domain::get, nothing_to_undo, "key"_a, "timeout"_a = 0)
      .method("remove", &Domain::remove, "key"_a)
      .method("add_to_list", &Domain::add_to_list, "key"_a, "value"_a)
      .method("remove_from_list", &Domain::remove_from_list, "key"_a, "value"_a)
      .method("list", &Domain::list, "key"_a)
      .method("keys", &Domain::keys)
      .method("clear", &Domain::clear)
      .method("watch", &Domain::watch, "callback"_a, "key"_a = py::none())
      .method("rules", &Domain::rules)
      .method("set_rules", &Domain::set_rules)
      .type()
      .def_static(
          "names", [](const GridHandle& grid) { return grid.call(&Domain::names); }, "grid"_a);

  bind_blob_space(module);
}

inline void bind_shared_data(py::module_& module) {
  using namespace py::literals;
  using patterns::SharedArray, patterns::SharedHash, patterns::SharedMatrix, patterns::SharedStruct;
  using Number = std::int64_t;
  named_pattern<SharedStruct, Tuple>(module, "SharedStruct", "initial"_a)
      .method("get", &SharedStruct::get)
      .method("update", &SharedStruct::update, "change"_a);

  named_pattern<SharedHash>(module, "SharedHash")
      .waiting<std::string>("get", &SharedHash::get, nothing_to_undo, "key"_a, "timeout"_a = 0)
      .method("set", &SharedHash::set, "key"_a, "value"_a)
      .method("remove", &SharedHash::remove, "key"_a)
      .method("update", &SharedHash::update, "key"_a, "revise"_a)
      .method("all", &SharedHash::all);

  named_pattern<SharedArray, Number>(module, "SharedArray", "size"_a)
      .property("size", &SharedArray::size)
      .waiting<Number>("get", &SharedArray::get, nothing_to_undo, "index"_a, "timeout"_a = 0)
      .method("set", &SharedArray::set, "index"_a, "value"_a)
      .method("update", &SharedArray::update, "index"_a, "revise"_a)
      .method("all", &SharedArray::all);

  named_pattern<SharedMatrix, Number, Number>(module, "SharedMatrix", "rows"_a, "columns"_a)
      .property("rows", &SharedMatrix::rows)
      .property("columns", &SharedMatrix::columns)
      .waiting<Number, Number>("get", &SharedMatrix::get, nothing_to_undo, "row"_a, "column"_a,
                               "timeout"_a = 0)
      .method("set", &SharedMatrix::set, "row"_a, "column"_a, "value"_a)
      .method("update", &SharedMatrix::update, "row"_a, "column"_a, "revise"_a)
      .method("row", &SharedMatrix::row, "row"_a)
      .method("column", &SharedMatrix::column, "column"_a)
      .method("set_row", &SharedMatrix::set_row, "row"_a, "values"_a);
}

/// An interrupted call leaves the reader where it was.
inline py::tuple next_elements(Closable<patterns::StreamReader>& self, std::size_t limit,
                               py::handle timeout) {
  const Handle<std::shared_ptr<patterns::StreamReader>>::Claim claim(self.handle);
  patterns::StreamReader& reader = *self.handle.get();
  const patterns::StreamReader before = reader;
  const auto attempt = [&](Duration left) {
    patterns::Values values = without_gil([&] { return reader.next_batch(limit, left); });
    return values.empty() && limit > 0 ? std::nullopt : std::optional(std::move(values));
  };
  const py::object values = wait_for(
      duration_of(timeout), attempt, [](const patterns::Values& read) { return to_python(read); },
      [&](const patterns::Values&) { reader = before; });
  return values.is_none() ? py::tuple() : py::tuple(values);
}

inline void bind_streams(py::module_& module) {
  using namespace py::literals;
  using patterns::BroadcastStream, patterns::Claim, patterns::QueueStream, patterns::StreamReader;
  using Reader = Closable<StreamReader>&;
  Binding<StreamReader>(module, "StreamReader")
      .property("position", &StreamReader::position)
      .type()
      .def("next_batch", &next_elements, "limit"_a, "timeout"_a = INFINITY)
      .def(
          "next",
          [](Reader self, py::handle timeout) {
            const py::tuple values = next_elements(self, 1, timeout);
            return values.empty() ? py::none() : py::object(values[0]);
          },
          "timeout"_a = INFINITY)
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", [](Reader self) -> py::object {
        return next_elements(self, 1, py::float_(INFINITY))[0];
      });

  named_pattern<BroadcastStream>(module, "BroadcastStream")
      .method("append", &BroadcastStream::append, "value"_a)
      .method("append_all", &BroadcastStream::append_all, "values"_a)
      .method("reader", &BroadcastStream::reader, "position"_a = py::none())
      .method("end", &BroadcastStream::end)
      .method("trim", &BroadcastStream::trim, "position"_a);

  const auto complete = [](Closable<Claim>& self) {
    call_alone(self, &Claim::complete);
    self.close();
  };
  Binding<Claim>(module, "Claim")
      .property("value", &Claim::value)
      .type()
      .def("complete", complete)
      .def("__enter__", [](const py::object& self) { return self; })
      .def("__exit__",
           [complete](Closable<Claim>& self, py::handle, py::handle raised, py::handle) {
             raised.is_none() && !self.handle.is_inherited() && self.handle.get() ? complete(self)
                                                                                  : self.close();
           });

  const auto append_again = [](const QueueStream& stream, const Value& value) {
    stream.append(value);
  };
  named_pattern<QueueStream>(module, "QueueStream")
      .method("append", &QueueStream::append, "value"_a)
      .waiting<>("take", &QueueStream::take, append_again, "timeout"_a = INFINITY)
      .waiting<>("claim", &QueueStream::claim, nothing_to_undo, "timeout"_a = INFINITY);
}

inline void bind_coordination(py::module_& module) {
  using namespace py::literals;
  using patterns::Barrier, patterns::Permit, patterns::Semaphore;
  Binding<Permit>(module, "Permit")
      .property("number", &Permit::number)
      .property("token", &Permit::token)
      .type()
      .def("release", [](Closable<Permit>& self) { call_alone(self, &Permit::release); })
      .def("__enter__", [](const py::object& self) { return self; })
      .def("__exit__", [](Closable<Permit>& self, const py::args&) { self.close(); });

  Binding<Semaphore>(module, "Semaphore")
      .init<GridHandle, false, std::string, std::int64_t>("grid"_a, "name"_a, "permits"_a)
      .property("space", &Semaphore::space)
      .waiting<>("acquire", &Semaphore::acquire, nothing_to_undo, "timeout"_a = INFINITY);

  Binding<Barrier>(module, "Barrier")
      .init<GridHandle, false, std::string, std::int64_t>("grid"_a, "name"_a, "parties"_a)
      .property("space", &Barrier::space)
      .method("waiting", &Barrier::waiting)
      // Between two slices the caller doesn't count as having arrived.
      .with_slices_of(std::chrono::seconds(1))
      .waiting<>("wait", &Barrier::wait, nothing_to_undo, "timeout"_a = INFINITY);
}

inline void bind_names(py::module_& module) {
  using namespace py::literals;
  using patterns::NameReference, patterns::NameWatch, patterns::Registration;
  module.def(
      "look_up",
      [](const GridHandle& grid, const std::string& name) {
        return give(grid.session(),
                    grid.call([&](const Grid& own) { return patterns::look_up(own, name); }));
      },
      "grid"_a, "name"_a);

  Binding<Registration>(module, "Registration")
      .init<GridHandle, true, std::string, std::string>("grid"_a, "name"_a, "address"_a)
      .property("instance", &Registration::instance)
      .closable();

  Binding<NameWatch>(module, "NameWatch")
      .init<GridHandle, true, std::string, NameWatch::Callback>("grid"_a, "name"_a, "callback"_a)
      .closable();

  Binding<NameReference>(module, "NameReference")
      .init<GridHandle, false, std::string>("grid"_a, "name"_a)
      .waiting<>("resolve", &NameReference::resolve, nothing_to_undo, "timeout"_a = INFINITY)
      .method("report_failure", &NameReference::report_failure, "instance"_a)
      .closable();
}

}  // namespace tuplegrid::python
