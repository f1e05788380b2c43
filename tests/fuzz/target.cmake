# Only `./dev fuzz` builds these. Otherwise the target just tells clang-tidy how.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzz_targets PUBLIC tuplegrid_http)

if(CMAKE_CXX_FLAGS_RELEASE MATCHES fuzzer)
  file(GLOB sources CONFIGURE_DEPENDS ../cli/import/*.cpp)
  list(FILTER sources EXCLUDE REGEX /import.cpp$)
  foreach(name csv_dialect lines message terminal unicode)
    list(APPEND sources ../cli/${name}.cpp)
  endforeach()
  add_executable(fuzzer ${sources})
  target_link_libraries(fuzzer PRIVATE fuzz_targets ${csv_library} -fsanitize=fuzzer)
endif()
