find_package(SQLite3 REQUIRED)
codims_unit_tests(metadata codims_test_session codims_test_process SQLite::SQLite3)
