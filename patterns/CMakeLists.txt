file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tuplegrid_patterns STATIC ${sources})
add_library(tuplegrid::patterns ALIAS tuplegrid_patterns)
set_target_properties(tuplegrid_patterns PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(tuplegrid_patterns PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tuplegrid_patterns PUBLIC tuplegrid PRIVATE SQLite3::SQLite3)
