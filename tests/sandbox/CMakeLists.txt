add_executable(sandboxed_child programs/child.cpp)
target_link_libraries(sandboxed_child PRIVATE codims_engine seccomp)

# It needs a system library that the child has not loaded.
add_library(sandboxed_plugin MODULE programs/plugin.cpp)
target_link_libraries(sandboxed_plugin PRIVATE lz4)
set_target_properties(sandboxed_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY plugins)

codims_unit_tests(sandbox codims_engine)
add_dependencies(sandbox_tests sandboxed_child sandboxed_plugin)
target_compile_definitions(sandbox_tests PRIVATE CODIMS_CHILD="$<TARGET_FILE:sandboxed_child>"
                           CODIMS_CHILD_PLUGIN="$<TARGET_FILE:sandboxed_plugin>"
                           CODIMS_SANITIZE="${CODIMS_SANITIZE}")
