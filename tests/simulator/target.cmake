tuplegrid_test(simulator tuplegrid_member)
# Most of its time is spent running, and the seeds that it gets through are its worth.
target_compile_options(simulator_test PRIVATE -O2)
target_precompile_headers(simulator_test PRIVATE simulator/simulation.h)
set_tests_properties(simulator PROPERTIES COST 100)
