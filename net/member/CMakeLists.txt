tuplegrid_part(tuplegrid_member tuplegrid_node tuplegrid_router tuplegrid_client tuplegrid_security
               SUBFOLDERS link server wire)
