file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tuplegrid_bench ${sources})
target_include_directories(tuplegrid_bench PRIVATE ${PROJECT_SOURCE_DIR})
set_source_files_properties(python.cpp PROPERTIES COMPILE_DEFINITIONS
  "CLIENT_SCRIPT=\"${CMAKE_CURRENT_SOURCE_DIR}/python_client.py\";PACKAGE_FOLDER=\"${PROJECT_BINARY_DIR}/python\"")
# Its units have the names of other files' variables.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(tuplegrid_bench PRIVATE tuplegrid tuplegrid::patterns SQLite::SQLite3)
