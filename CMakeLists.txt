cmake_minimum_required(VERSION 4.4)
project(tuplegrid VERSION 0.1.0 LANGUAGES CXX)

option(TUPLEGRID_PROGRAM "Build the tuplegrid program" ${PROJECT_IS_TOP_LEVEL})
option(TUPLEGRID_TESTS "Build the tests and examples" OFF)
option(TUPLEGRID_PYTHON "Build the Python package" ${TUPLEGRID_TESTS})
option(TUPLEGRID_BENCH "Build the benchmarks" OFF)
option(TUPLEGRID_WERROR "Treat warnings as errors" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Tuplegrid needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_VERSION}")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${TUPLEGRID_WERROR}>:-Werror>)

# Debian 12's Abseil counts on <cstdint> unasked, and includes <ciso646>, which has a #warning.
add_compile_options("SHELL:-include cstdint" -Wno-cpp)

# Most of a compilation is headers, so ./dev compiles each target as one file. The files of a target
# must therefore not define the same name, even in anonymous namespaces.
if(CMAKE_UNITY_BUILD AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  # GCC would stop inlining in files so large, which costs a served get a fifth of its speed.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300>)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 3.38 REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(simdjson REQUIRED)
find_program(FLATC flatc REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# tuplegrid_part(NAME LIBRARY... [SUBFOLDERS FOLDER...])
# A part of the library, made of the sources in the calling folder and in those subfolders. Parts
# see the whole tree; programs that link `tuplegrid` see include/ alone.
function(tuplegrid_part name)
  cmake_parse_arguments(part "" "" SUBFOLDERS ${ARGN})
  list(TRANSFORM part_SUBFOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${part_SUBFOLDERS})
  add_library(${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY tuplegrid_parts ${name})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${part_UNPARSED_ARGUMENTS})
  # The same objects go into programs and into shared objects, such as the Python module. With no
  # symbol open to replacement, they are inlined and called as directly as in a program.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# Generates FOLDER/NAME_generated.h from the calling folder's NAME.fbs.
function(tuplegrid_flatbuffers target name)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/${name}_generated.h)
  add_custom_command(OUTPUT ${header} DEPENDS ${name}.fbs
                     COMMAND ${FLATC} --cpp ${CMAKE_CURRENT_SOURCE_DIR}/${name}.fbs)
  add_custom_target(tuplegrid_${name}_header DEPENDS ${header})
  add_dependencies(${target} tuplegrid_${name}_header)
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
endfunction()

add_subdirectory(engine)
add_subdirectory(browser)
add_subdirectory(net)

add_library(tuplegrid INTERFACE)
add_library(tuplegrid::tuplegrid ALIAS tuplegrid)
target_compile_features(tuplegrid INTERFACE cxx_std_23)
target_include_directories(tuplegrid INTERFACE include)
target_link_libraries(tuplegrid INTERFACE $<LINK_ONLY:tuplegrid_member> fmt::fmt Threads::Threads)

add_subdirectory(patterns)
if(TUPLEGRID_PROGRAM)
  add_subdirectory(net/http)
  add_subdirectory(cli)
endif()
if(TUPLEGRID_PYTHON OR TUPLEGRID_TESTS OR TUPLEGRID_BENCH)
  find_package(Python 3.15 REQUIRED COMPONENTS Interpreter)
endif()
if(TUPLEGRID_PYTHON)
  add_subdirectory(python)
endif()
if(TUPLEGRID_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(TUPLEGRID_BENCH)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(packaging/install.cmake)
endif()
