tuplegrid_test(patterns tuplegrid::patterns contract_fixture SQLite3::SQLite3)
target_precompile_headers(patterns_test PRIVATE contract/contract.h)
set_tests_properties(patterns PROPERTIES LABELS threaded)
