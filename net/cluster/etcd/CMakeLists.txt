pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)
tuplegrid_part(tuplegrid_etcd_registry tuplegrid_value PkgConfig::curl Threads::Threads)

# Apart from `tuplegrid`, so that only a program that calls Coordination::etcd links libcurl.
add_library(tuplegrid_etcd INTERFACE)
add_library(tuplegrid::etcd ALIAS tuplegrid_etcd)
target_link_libraries(tuplegrid_etcd INTERFACE tuplegrid $<LINK_ONLY:tuplegrid_etcd_registry>)
