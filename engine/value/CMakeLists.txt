tuplegrid_part(tuplegrid_value absl::flat_hash_map absl::inlined_vector absl::strings fmt::fmt
               simdjson::simdjson SQLite3::SQLite3)
