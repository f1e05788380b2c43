find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(csv_library csv REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tuplegrid_program ${sources})
set_target_properties(tuplegrid_program PROPERTIES OUTPUT_NAME tuplegrid)
target_include_directories(tuplegrid_program PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tuplegrid_program PRIVATE tuplegrid tuplegrid::etcd tuplegrid_http
                      absl::flat_hash_map absl::strings PkgConfig::libedit
                      CLI11::CLI11 PkgConfig::utf8proc tomlplusplus::tomlplusplus ${csv_library})
target_compile_definitions(tuplegrid_program PRIVATE TUPLEGRID_VERSION="${PROJECT_VERSION}")

# So that the program runs on a Debian 12 whose libstdc++ is older than the compiler's. A sanitizer
# needs the shared one.
if(NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES -fsanitize)
  target_link_options(tuplegrid_program PRIVATE -static-libstdc++)
endif()
