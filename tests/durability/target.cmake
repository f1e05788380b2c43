tuplegrid_test(durability tuplegrid_member SQLite::SQLite3)
target_sources(durability_test PRIVATE contract/contract.cpp contract/mirror.cpp
                                       contract/waiting.cpp)
target_precompile_headers(durability_test PRIVATE durability/durability.h)
target_compile_definitions(durability_test PRIVATE
                           TUPLEGRID_PROGRAM="$<TARGET_FILE:tuplegrid_program>"
                           TUPLEGRID_STORED_FOLDERS="${CMAKE_CURRENT_LIST_DIR}")
set_tests_properties(durability PROPERTIES LABELS threaded COST 100)
