find_package(pugixml REQUIRED)
find_package(SQLite3 REQUIRED)
codims_unit_tests(wrappers codims_test_session pugixml::pugixml SQLite::SQLite3 deflate)
