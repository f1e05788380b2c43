find_package(GTest REQUIRED)

# One test program for each folder, linked with the part that it tests.
function(tuplegrid_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  list(REMOVE_ITEM sources ${fixture_sources})
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  # Test code compiles in half the time, and the library under it is still optimised.
  target_compile_options(${folder}_test PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900)
endfunction()

tuplegrid_test(value tuplegrid_value)
tuplegrid_test(filter tuplegrid_filter)
tuplegrid_test(filter_index tuplegrid_browser)
tuplegrid_test(engine tuplegrid_engine)
tuplegrid_test(shard tuplegrid_shard tuplegrid_client)
tuplegrid_test(registry tuplegrid_member tuplegrid_etcd_registry)
set_tests_properties(registry PROPERTIES LABELS threaded)
include(contract/target.cmake)
include(durability/target.cmake)
include(patterns/target.cmake)
include(simulator/target.cmake)
include(fuzz/target.cmake)

function(tuplegrid_pytest folder)
  add_test(NAME ${folder} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                                  ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900 ENVIRONMENT "${ARGN}")
endfunction()

tuplegrid_pytest(cli TUPLEGRID=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuplegrid)
set_tests_properties(cli PROPERTIES COST 200)
set(deployments ${CMAKE_CURRENT_SOURCE_DIR}/cli:${CMAKE_CURRENT_SOURCE_DIR}/cluster)
tuplegrid_pytest(http TUPLEGRID=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuplegrid PYTHONPATH=${deployments})
include(cluster/target.cmake)
tuplegrid_pytest(layering CXX=${CMAKE_CXX_COMPILER})
# The tests of packages build this themselves. The target tells clang-tidy how.
add_library(main_job OBJECT EXCLUDE_FROM_ALL packages/main_job.cpp)
target_link_libraries(main_job PRIVATE tuplegrid::patterns)
tuplegrid_pytest(packages TUPLEGRID_BUILD=${PROJECT_BINARY_DIR})
if(TUPLEGRID_PYTHON)
  tuplegrid_pytest(python PYTHONPATH=${PROJECT_BINARY_DIR}/python:${deployments})
  tuplegrid_pytest(security TUPLEGRID=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuplegrid
                   PYTHONPATH=${PROJECT_BINARY_DIR}/python:${deployments}:${CMAKE_CURRENT_SOURCE_DIR}/http)
  tuplegrid_pytest(limits TUPLEGRID=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuplegrid
                   PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/cli)
  tuplegrid_pytest(docs TUPLEGRID=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuplegrid CXX=${CMAKE_CXX_COMPILER}
                   PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/cli)
endif()
