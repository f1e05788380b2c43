add_subdirectory(value)
add_subdirectory(filter)
tuplegrid_part(tuplegrid_engine tuplegrid_filter absl::btree)
tuplegrid_flatbuffers(tuplegrid_engine definition)
