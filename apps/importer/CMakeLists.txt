# VTK's own CMake package looks for MPI, Qt, Java and Python, of which these readers need none.
set(vtk_versions 9.1 9.2 9.3)
list(TRANSFORM vtk_versions PREPEND vtk- OUTPUT_VARIABLE vtk_folders)
find_path(VTK_HEADERS vtkOpenFOAMReader.h PATH_SUFFIXES ${vtk_folders})
find_path(NIFTI_HEADERS nifti2_io.h PATH_SUFFIXES nifti)
if(NOT VTK_HEADERS OR NOT NIFTI_HEADERS)
  message(WARNING "Without libvtk9-dev and libnifti2-dev, legacy VTK, OpenFOAM, EnSight, Exodus, "
                  "MetaImage and NIfTI files will be refused.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(codims_importer ${sources})
target_include_directories(codims_importer SYSTEM PRIVATE ${VTK_HEADERS} ${NIFTI_HEADERS})
target_include_directories(codims_importer PRIVATE ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/core/include)

set(libraries vtkIOEnSight vtkIOExodus vtkIOGeometry vtkIOLegacy vtkIOXML vtkCommonExecutionModel
    vtkCommonDataModel vtkCommonCore vtkmetaio vtksys)
string(REGEX MATCH "-[0-9.]+$" vtk_suffix ${VTK_HEADERS})
list(TRANSFORM libraries APPEND "${vtk_suffix}")
foreach(name ${libraries} netcdf nifti2 z)
  find_library(IMPORTER_${name} ${name} REQUIRED)
  target_link_libraries(codims_importer PRIVATE ${IMPORTER_${name}})
endforeach()

# Whatever uses the core library finds the importer beside it.
set_target_properties(codims_importer PROPERTIES OUTPUT_NAME codims-importer
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/core)
install(TARGETS codims_importer DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(codims codims_importer)
