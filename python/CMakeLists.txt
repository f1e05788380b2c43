find_package(Python 3.15 REQUIRED COMPONENTS Interpreter Development.Module)
# pybind11 is a package of that Python, and has its CMake files there.
find_package(pybind11 3.1 CONFIG REQUIRED HINTS ${Python_SITELIB})

# The package is whole in the build folder: put this folder of it on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tuplegrid)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tuplegrid/*.py*
     tuplegrid/py.typed)
foreach(file IN LISTS files)
  configure_file(${file} ${file} COPYONLY)
endforeach()

python_add_library(tuplegrid_python MODULE WITH_SOABI module.cpp)
set_target_properties(tuplegrid_python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
target_include_directories(tuplegrid_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tuplegrid_python PRIVATE tuplegrid::etcd tuplegrid::patterns pybind11::headers)
target_compile_definitions(tuplegrid_python PRIVATE TUPLEGRID_VERSION="${PROJECT_VERSION}")

# Only a wheel asks for this component, and takes the other files from the source.
install(TARGETS tuplegrid_python DESTINATION tuplegrid COMPONENT python EXCLUDE_FROM_ALL)
