# The program, its manual, the headers, and the package that plug-ins are built with. No path in
# them is absolute, so an installed folder may be moved.
include(CMakePackageConfigHelpers)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
           OUTPUT_VARIABLE libraries_from_program)
# One search path serves the build and the installation. A path that CMake rewrites on installing
# ends in an empty entry, which makes the loader look for every library in the current folder.
set_target_properties(codims PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/core;$ORIGIN/${libraries_from_program}")
set_target_properties(codims_core PROPERTIES EXPORT_NAME core)
add_library(codims::core ALIAS codims_core)

install(TARGETS codims)
install(TARGETS codims_core EXPORT codims INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY core/include/codims TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/codims)
write_basic_package_version_file(codims-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT codims NAMESPACE codims:: FILE codims-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/codims-config.cmake cmake/codims-plugin.cmake
              ${PROJECT_BINARY_DIR}/codims-config-version.cmake
        DESTINATION ${package_folder})

install(FILES ${PROJECT_BINARY_DIR}/codims.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/codims.bash RENAME codims
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(manual_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/codims)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION ${manual_folder})
install(DIRECTORY docs examples DESTINATION ${manual_folder}
        PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
