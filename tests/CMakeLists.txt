find_package(GTest REQUIRED)

# One test program for each folder, linked with the part that it tests.
function(tuplegrid_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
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
tuplegrid_test(contract tuplegrid_member)
