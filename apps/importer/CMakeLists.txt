# VTK's own CMake package looks for MPI, Qt, Java and Python, of which these readers need none.
foreach(minor RANGE 1 9)
  list(PREPEND vtk_folders vtk-9.${minor})
endforeach()
find_path(VTK_HEADERS vtkOpenFOAMReader.h PATH_SUFFIXES ${vtk_folders})
if(NOT VTK_HEADERS)
  message(WARNING "Without VTK 9, legacy VTK, OpenFOAM, EnSight, Exodus, MetaImage and NIfTI files "
                  "will be refused.")
  return()
endif()
codims_find_library(netcdf netcdf_mem.h)
codims_find_library(z zlib.h)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(codims_importer ${sources})
target_include_directories(codims_importer SYSTEM PRIVATE ${VTK_HEADERS})
target_include_directories(codims_importer PRIVATE ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(codims_importer PRIVATE netcdf z)

string(REGEX MATCH "-[0-9.]+$" vtk_suffix ${VTK_HEADERS})
foreach(name IOEnSight IOExodus IOGeometry IOImage IOLegacy IOXML CommonExecutionModel
             CommonDataModel CommonCore metaio sys)
  find_library(IMPORTER_vtk${name} vtk${name}${vtk_suffix} REQUIRED)
  target_link_libraries(codims_importer PRIVATE ${IMPORTER_vtk${name}})
endforeach()

# Whatever uses the core library finds the importer beside it.
set_target_properties(codims_importer PROPERTIES OUTPUT_NAME codims-importer
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/core)
install(TARGETS codims_importer DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(codims codims_importer)
