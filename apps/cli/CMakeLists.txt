find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT CODIMS_TRACING)
  list(FILTER sources EXCLUDE REGEX "/trace_command.cpp$")
endif()
if(NOT CODIMS_RENDERING)
  list(FILTER sources EXCLUDE REGEX "/render_command.cpp$")
endif()
if(NOT CODIMS_TRACING AND NOT CODIMS_RENDERING)
  list(FILTER sources EXCLUDE REGEX "/simd_targets.cpp$")
endif()
if(NOT TARGET codims_web)
  list(FILTER sources EXCLUDE REGEX "/view_command.cpp$")
endif()

add_executable(codims ${sources})
target_link_libraries(codims PRIVATE $<TARGET_NAME_IF_EXISTS:codims_web> codims_standard
                      CLI11::CLI11)
codims_late_library(edit codims apps/cli/edit_calls.hpp cli::EditCalls)
set_target_properties(codims PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1
                            COMPILE_DEFINITIONS CODIMS_VERSION="${PROJECT_VERSION}")

add_custom_command(TARGET codims POST_BUILD
                   COMMAND codims --man-page > ${PROJECT_BINARY_DIR}/codims.1
                   COMMAND codims --bash-completion > ${PROJECT_BINARY_DIR}/codims.bash VERBATIM)
