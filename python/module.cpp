// The extension behind the Python package. Its parts are headers, since pybind11 takes most of the
// time of each file that is compiled. What it offers is described in tuplegrid/_native.pyi.

#include "python/patterns.h"
#include "python/security.h"
#include "python/server.h"
#include "python/stores.h"

PYBIND11_MODULE(_native, module) {
  using namespace tuplegrid::python;
  import_records();
  translate_errors();
  watch_exit_and_forks();
  close_sessions_at_exit();

  module.attr("version") = TUPLEGRID_VERSION;
  module.def("quote_name", &tuplegrid::quote_name, py::arg("name"));
  bind_security(module);
  bind_lock(module);
  bind_browser(module);
  bind_batch(module);
  bind_space(module);
  bind_transaction(module);
  bind_cluster(module);
  bind_grid(module);
  bind_ways_to_a_grid(module);
  bind_server(module);

  py::module_ patterns = module.def_submodule("patterns");
  bind_exchanges(patterns);
  bind_shared_data(patterns);
  bind_streams(patterns);
  bind_coordination(patterns);
  bind_names(patterns);
  bind_caches(patterns);
  bind_stores(patterns);
}
