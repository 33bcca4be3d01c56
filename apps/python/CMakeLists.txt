unset(CMAKE_IGNORE_PREFIX_PATH)  # which wheel.cmake sets for the libraries
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED CONFIG)

# The commands' options and queries are those of the command line, from the same source.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(APPEND sources ../cli/command.cpp ../cli/info_command.cpp ../cli/render_command.cpp ../cli/simd_targets.cpp
     ../cli/trace_command.cpp ../cli/upload_options.cpp)
Python_add_library(codims_python MODULE WITH_SOABI ${sources})
target_link_libraries(codims_python PRIVATE codims_standard pybind11::headers)
target_compile_definitions(codims_python PRIVATE CODIMS_VERSION="${PROJECT_VERSION}")
add_dependencies(codims_python codims)

# The process is shared with VTK and others, who bring their own copies of some libraries. So the
# module exports nothing of its static ones, and has a search path of the older kind, under which
# the loader also looks where a conda environment's Python does, and finds the newer copies first.
target_link_options(codims_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--disable-new-dtags)
set(package ${PROJECT_BINARY_DIR}/python/codims)
set_target_properties(codims_python PROPERTIES OUTPUT_NAME _native CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_WITH_INSTALL_RPATH ON)

if(SKBUILD)
  set_target_properties(codims_python PROPERTIES INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS codims_python DESTINATION .)
  install(FILES _codims_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})
  return()
endif()

# With these links, the build folder holds a package that can be imported.
set_target_properties(codims_python PROPERTIES INSTALL_RPATH "$ORIGIN/../../core")
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS codims/*.py)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
set(CODIMS_PYTHON_EXECUTABLE ${Python_EXECUTABLE} PARENT_SCOPE)
