# What the tests of durability and of patterns use too.
set(fixture_sources contract.cpp deployment.cpp mirror.cpp relay.cpp socket.cpp waiting.cpp)
list(TRANSFORM fixture_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
add_library(contract_fixture STATIC ${fixture_sources})
target_link_libraries(contract_fixture PUBLIC tuplegrid_member GTest::gtest)
target_compile_options(contract_fixture PRIVATE -O0)

tuplegrid_test(contract contract_fixture)
target_precompile_headers(contract_test PRIVATE contract/contract.h)

set(TUPLEGRID_LEFT_OUT "" CACHE STRING "The tests of the contract suite not to run, as GoogleTest patterns")

# Two halves, which run side by side.
add_test(NAME contract_clustered COMMAND contract_test --gtest_brief=1)
set_tests_properties(contract PROPERTIES ENVIRONMENT GTEST_FILTER=-*/clustered:${TUPLEGRID_LEFT_OUT})
set_tests_properties(contract_clustered PROPERTIES ENVIRONMENT GTEST_FILTER=*/clustered-${TUPLEGRID_LEFT_OUT})
set_tests_properties(contract contract_clustered PROPERTIES LABELS threaded COST 100 TIMEOUT 1200)
