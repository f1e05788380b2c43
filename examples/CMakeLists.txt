add_custom_target(examples)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  set(name example_${stem})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tuplegrid::tuplegrid)
  add_dependencies(examples ${name})
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${name}> -DSOURCE=${source}
                                -P ${CMAKE_CURRENT_SOURCE_DIR}/check_output.cmake)
  set_tests_properties(${name} PROPERTIES TIMEOUT 60 LABELS threaded)
endforeach()
