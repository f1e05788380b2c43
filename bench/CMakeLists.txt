file(GLOB targets CONFIGURE_DEPENDS harness/*.cpp peers/*.cpp targets/*.cpp)
file(GLOB shapes CONFIGURE_DEPENDS shapes/*.cpp)
add_executable(tuplegrid_bench main.cpp ${targets} ${shapes})
# Where targets compile as one file, this one is three.
set_target_properties(tuplegrid_bench PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${targets} PROPERTIES UNITY_GROUP targets)
set_source_files_properties(${shapes} PROPERTIES UNITY_GROUP shapes)
target_include_directories(tuplegrid_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tuplegrid_bench PRIVATE
  PEERS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/peers" BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  PYTHON="${Python_EXECUTABLE}")
find_package(OpenSSL REQUIRED)
target_link_libraries(tuplegrid_bench PRIVATE tuplegrid tuplegrid::patterns SQLite3::SQLite3
                      OpenSSL::SSL)
# GCC 16 sees this in a temporary vector of strings, falsely.
target_compile_options(tuplegrid_bench PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-free-nonheap-object>)
