add_executable(cluster_driver cluster/driver.cpp)
target_link_libraries(cluster_driver PRIVATE tuplegrid::tuplegrid)
target_compile_options(cluster_driver PRIVATE -O0)

# They mostly wait for leases and timeouts, so many run side by side.
tuplegrid_pytest(cluster TUPLEGRID=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuplegrid
                 PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli PYTEST_ADDOPTS=--numprocesses=6)
set_tests_properties(cluster PROPERTIES PROCESSORS 2)
