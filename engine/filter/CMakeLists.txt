tuplegrid_part(tuplegrid_filter tuplegrid_value PkgConfig::re2 PkgConfig::utf8proc)
