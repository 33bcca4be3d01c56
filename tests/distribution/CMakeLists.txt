include(${PROJECT_SOURCE_DIR}/cmake/codims-plugin.cmake)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)

find_package(nlohmann_json REQUIRED)
codims_unit_tests(distribution codims_test_nodes codims_standard nlohmann_json::nlohmann_json)
if(NOT CODIMS_TRACING)
  set_source_files_properties(tracing_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
codims_add_plugin(unruly plugin/unruly.cpp)
target_compile_options(unruly PRIVATE -O0)
add_dependencies(distribution_tests unruly speed rms inertial)
target_compile_definitions(distribution_tests PRIVATE
                           CODIMS_PLUGINS="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
