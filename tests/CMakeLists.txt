find_package(doctest REQUIRED)

add_library(codims_test_support STATIC support/main.cpp support/test_files.cpp)
target_include_directories(codims_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(codims_test_support PUBLIC codims_core doctest::doctest fmt::fmt)
target_compile_definitions(codims_test_support PRIVATE CODIMS_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Tests spend their time in the libraries, and build much faster unoptimized.
target_compile_options(codims_test_support PUBLIC -O0)
if(CODIMS_SANITIZE)
  target_compile_options(codims_test_support PUBLIC -fno-sanitize=undefined
                         -DHWY_COMPILE_ONLY_STATIC)
endif()

add_library(codims_test_session STATIC support/session.cpp)
target_link_libraries(codims_test_session PUBLIC codims_test_support codims_standard)

add_library(codims_test_process STATIC support/process.cpp)
target_link_libraries(codims_test_process PUBLIC codims_test_support)
target_compile_definitions(codims_test_process PRIVATE CODIMS_PROGRAM="$<TARGET_FILE:codims>")
add_dependencies(codims_test_process codims)

add_library(codims_test_nodes STATIC support/local_nodes.cpp)
target_link_libraries(codims_test_nodes PUBLIC codims_test_process codims_engine)

# One program from the current folder's sources. Cases in the suite "slow" run only with --full.
function(codims_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE codims_test_support ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_tests --test-suite-exclude=slow)
  add_test(NAME ${name}_slow COMMAND ${name}_tests --test-suite=slow CONFIGURATIONS full)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${folders})
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
