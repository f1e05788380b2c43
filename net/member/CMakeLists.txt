tuplegrid_part(tuplegrid_member tuplegrid_shard tuplegrid_client absl::time)
