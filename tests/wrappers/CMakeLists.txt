find_package(pugixml REQUIRED)
codims_unit_tests(wrappers codims_test_session pugixml::pugixml sqlite3 deflate z)
