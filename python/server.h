#pragma once

#include "python/grid.h"

namespace tuplegrid::python {

inline void bind_server(py::module_& module) {
  using Self = Closable<Server>;
  py::class_<Self> type(module, "Server");
  type.def(py::init([](const py::kwargs& keywords) {
    const auto options = options_of<ServerOptions>(keywords);
    return Self{{nullptr, without_gil([&] { return std::make_shared<Server>(options); })}};
  }));
  type.def_property_readonly(
      "address", [](const Self& self) { return self.call(std::mem_fn(&Server::address)); });
  type.def("grid", [](const Self& self, const py::kwargs& keywords) {
    const auto options = options_of<GridOptions>(keywords);
    return handle_of(self.call([&](const Server& server) { return server.grid(options); }));
  });
  type.def("close", &Self::close);
  close_on_leaving(type);
}

}  // namespace tuplegrid::python
