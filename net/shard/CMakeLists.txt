tuplegrid_part(tuplegrid_shard tuplegrid_protocol absl::node_hash_map SUBFOLDERS space)
