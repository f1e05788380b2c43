tuplegrid_test(durability contract_fixture SQLite3::SQLite3)
target_precompile_headers(durability_test PRIVATE durability/durability.h)
target_compile_definitions(durability_test PRIVATE
                           TUPLEGRID_PROGRAM="$<TARGET_FILE:tuplegrid_program>"
                           TUPLEGRID_STORED_FOLDERS="${CMAKE_CURRENT_LIST_DIR}")
set_tests_properties(durability PROPERTIES LABELS threaded COST 100)
