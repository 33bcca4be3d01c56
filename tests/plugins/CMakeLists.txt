include(${PROJECT_SOURCE_DIR}/cmake/codims-plugin.cmake)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)

codims_unit_tests(plugins codims_test_process)
target_compile_definitions(plugins_tests PRIVATE CODIMS_BUILD_DIR="${PROJECT_BINARY_DIR}"
                           CODIMS_CMAKE="${CMAKE_COMMAND}" CODIMS_COMPILER="${CMAKE_CXX_COMPILER}"
                           $<$<BOOL:${CODIMS_TRACING}>:CODIMS_WITH_TRACING>)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugins examples)
codims_add_plugin(mirror ${PROJECT_SOURCE_DIR}/examples/plugins/first/mirror.cpp)
codims_add_plugin(faulty faults/faulty.cpp)
foreach(name other_version unresolved)
  add_library(${name} MODULE faults/${name}.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE codims::core)
endforeach()

get_directory_property(examples DIRECTORY ${PROJECT_SOURCE_DIR}/examples/plugins
                       BUILDSYSTEM_TARGETS)
foreach(plugin ${examples} mirror faulty other_version unresolved)
  target_compile_options(${plugin} PRIVATE -O0)
  add_dependencies(plugins_tests ${plugin})
endforeach()
