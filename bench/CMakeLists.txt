file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tuplegrid_bench ${sources})
target_include_directories(tuplegrid_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tuplegrid_bench PRIVATE tuplegrid tuplegrid::patterns SQLite::SQLite3)
