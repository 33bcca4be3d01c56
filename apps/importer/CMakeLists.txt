# VTK's own CMake package looks for MPI, Qt, Java and Python, of which these readers need none.
foreach(minor RANGE 1 9)
  list(PREPEND vtk_folders vtk-9.${minor})
endforeach()
find_path(VTK_HEADERS vtkOpenFOAMReader.h PATH_SUFFIXES ${vtk_folders})
if(NOT VTK_HEADERS)
  message(WARNING "Without VTK 9, legacy VTK, OpenFOAM, EnSight and Exodus files will be refused.")
  return()
endif()
codims_find_library(netcdf netcdf_mem.h)
string(REGEX MATCH "-[0-9.]+$" vtk_suffix ${VTK_HEADERS})

function(codims_link_vtk target)
  foreach(name ${ARGN})
    find_library(IMPORTER_vtk${name} vtk${name}${vtk_suffix} REQUIRED)
    target_link_libraries(${target} PUBLIC ${IMPORTER_vtk${name}})
  endforeach()
endfunction()

add_library(codims_importer_common STATIC serve.cpp)
target_include_directories(codims_importer_common SYSTEM PUBLIC ${VTK_HEADERS})
target_include_directories(codims_importer_common PUBLIC ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/core/include)
codims_link_vtk(codims_importer_common IOXML CommonExecutionModel CommonDataModel CommonCore sys)

add_custom_target(codims_importer)
add_dependencies(codims codims_importer)

# The program from a folder here. Whatever uses the core library finds it beside that.
function(codims_add_importer format vtk_module)
  set(target codims-importer-${format})
  file(GLOB sources CONFIGURE_DEPENDS ${format}/*.cpp)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE codims_importer_common ${ARGN})
  codims_link_vtk(${target} ${vtk_module})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/core)
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR})
  add_dependencies(codims_importer ${target})
endfunction()

codims_add_importer(legacy IOLegacy)
codims_add_importer(ensight IOEnSight)
codims_add_importer(exodus IOExodus netcdf)
codims_add_importer(openfoam IOGeometry z)
