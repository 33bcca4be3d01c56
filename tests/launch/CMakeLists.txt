find_package(nlohmann_json REQUIRED)
codims_unit_tests(launch codims_engine codims_test_process nlohmann_json::nlohmann_json)
target_compile_definitions(launch_tests PRIVATE CODIMS_TEST_SERVERS="${PROJECT_BINARY_DIR}/servers")
