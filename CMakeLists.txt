cmake_minimum_required(VERSION 3.25)
project(CoDIMS VERSION 0.1.0 LANGUAGES CXX)

option(CODIMS_TRACING "Build particle tracing" ON)
option(CODIMS_RENDERING "Build volume rendering" ON)
option(CODIMS_PYTHON "Build the Python package, which needs both of these" OFF)
option(CODIMS_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno
                    -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It suspects every reference that is looked up by a temporary name.
  add_compile_options(-Wno-dangling-reference)
endif()

if(CODIMS_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

include(GNUInstallDirs)
include(cmake/libraries.cmake)

# A library from all sources under the current folder.
function(codims_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(codims_${name} STATIC ${sources})
  target_include_directories(codims_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(codims_${name} PUBLIC codims_core fmt::fmt TBB::tbb ${arg_USES}
                        PRIVATE ${arg_PRIVATE})
endfunction()

# A module that `user` loads on first use; see wrappers/late_library.hpp.
function(codims_late_module name user)
  add_library(codims_${name} MODULE ${ARGN})
  target_include_directories(codims_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(codims_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/core)
  add_dependencies(${user} codims_${name})
  install(TARGETS codims_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

# Such a module with the struct `calls` of `header`, which points into the library `name`.
function(codims_late_library name user header calls)
  file(CONFIGURE OUTPUT ${name}_calls.cpp CONTENT
       "#include \"${header}\"\nextern \"C\" const codims::${calls} codims_calls{};\n")
  codims_late_module(${name} ${user} ${CMAKE_CURRENT_BINARY_DIR}/${name}_calls.cpp)
  target_link_libraries(codims_${name} PRIVATE ${name})
  target_include_directories(${user} SYSTEM PRIVATE ${${name}_HEADERS})
endfunction()

foreach(folder core scheduler parser metadata wrappers optimizer operators engine)
  add_subdirectory(${folder})
endforeach()
if(CODIMS_TRACING)
  add_subdirectory(apps/tracing)
endif()
if(CODIMS_RENDERING)
  add_subdirectory(apps/rendering)
endif()
add_subdirectory(apps/standard)
if(CODIMS_TRACING AND CODIMS_RENDERING)
  add_subdirectory(apps/web)
endif()
add_subdirectory(apps/cli)
include(cmake/install.cmake)
add_subdirectory(apps/importer)
if(CODIMS_PYTHON)
  add_subdirectory(apps/python)
endif()

if(CODIMS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/folder_units.cmake)
include(cmake/debian_package.cmake)
