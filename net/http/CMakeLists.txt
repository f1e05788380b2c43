find_library(http_parser_library http_parser REQUIRED)
tuplegrid_part(tuplegrid_http tuplegrid_member absl::strings simdjson::simdjson
               tuplegrid_security ${http_parser_library})

# The console and the OpenAPI file go into the program as they are.
file(GLOB asset_files CONFIGURE_DEPENDS console/* openapi.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset_files})
foreach(path IN LISTS asset_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND assets "      {\"/${name}\", R\"asset(${text})asset\"},\n")
endforeach()
configure_file(assets.cpp.in assets.cpp @ONLY)
target_sources(tuplegrid_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
