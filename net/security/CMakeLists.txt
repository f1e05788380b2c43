tuplegrid_part(tuplegrid_security tuplegrid_protocol OpenSSL::SSL)
