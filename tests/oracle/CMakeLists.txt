find_package(SQLite3 REQUIRED)
codims_unit_tests(oracle codims_test_session codims_test_nodes SQLite::SQLite3)
