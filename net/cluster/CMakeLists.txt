tuplegrid_part(tuplegrid_cluster tuplegrid_shard)
add_subdirectory(node)
add_subdirectory(router)
add_subdirectory(etcd)
