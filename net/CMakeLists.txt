add_subdirectory(protocol)
add_subdirectory(shard)
add_subdirectory(client)
add_subdirectory(member)
