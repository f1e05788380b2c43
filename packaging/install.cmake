# What `cmake --install` and `cpack` make.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(here ${CMAKE_CURRENT_LIST_DIR})

# What the library links, by pkg-config's names. Both kinds of package description use this list.
set(requires fmt sqlite3 simdjson re2 libutf8proc absl_btree absl_flat_hash_map absl_inlined_vector
             absl_node_hash_map absl_strings absl_time libcurl openssl)
list(JOIN requires " " requires)

# The parts are installed as one archive, of which a program links what it uses.
get_property(parts GLOBAL PROPERTY tuplegrid_parts)
list(REMOVE_ITEM parts tuplegrid_http)
list(APPEND parts tuplegrid_patterns)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(tuplegrid_archive STATIC ${objects})
add_dependencies(tuplegrid_archive ${parts})
set_target_properties(tuplegrid_archive PROPERTIES OUTPUT_NAME tuplegrid LINKER_LANGUAGE CXX)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tuplegrid)
configure_package_config_file(${here}/tuplegrid-config.cmake.in tuplegrid-config.cmake
                              INSTALL_DESTINATION ${config_folder}
                              PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(tuplegrid-config-version.cmake COMPATIBILITY SameMinorVersion)
file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${here}/tuplegrid.pc.in tuplegrid.pc @ONLY)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
install(TARGETS tuplegrid_archive)
install(DIRECTORY include/ patterns/include/ TYPE INCLUDE PATTERN gateway.h EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/tuplegrid-config.cmake
              ${PROJECT_BINARY_DIR}/tuplegrid-config-version.cmake DESTINATION ${config_folder})
install(FILES ${PROJECT_BINARY_DIR}/tuplegrid.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT TUPLEGRID_PROGRAM)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS tuplegrid_program)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)

# These lie outside any prefix, so only the Debian package has them.
install(FILES ${here}/debian/tuplegrid.service DESTINATION /lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${here}/debian/tuplegrid.toml DESTINATION /etc/tuplegrid
        COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL program service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The Tuplegrid maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "data grid where a SQL query stays true")
set(CPACK_PACKAGE_DESCRIPTION "The server, its command line and a systemd unit.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS init-system-helpers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${here}/debian/)
include(CPack)
