tuplegrid_test(patterns tuplegrid::patterns tuplegrid_member SQLite::SQLite3)
target_sources(patterns_test PRIVATE contract/contract.cpp contract/deployment.cpp
                                     contract/relay.cpp contract/socket.cpp contract/waiting.cpp)
target_precompile_headers(patterns_test PRIVATE contract/contract.h)
set_tests_properties(patterns PROPERTIES LABELS threaded)
