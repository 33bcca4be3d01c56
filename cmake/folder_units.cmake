# With CMAKE_UNITY_BUILD, each folder's sources are one translation unit, so the compiler and
# clang-tidy read the libraries' headers once for a folder and not once for each file. A Highway
# kernel includes its own file again for each CPU, so it stays apart.
function(codims_unit_for_each_folder directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
      file(STRINGS ${source} kernel REGEX HWY_TARGET_INCLUDE LIMIT_COUNT 1)
      if(NOT kernel)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} unit)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                    PROPERTIES UNITY_GROUP ${unit})
      elseif(CODIMS_SANITIZE)
        # With its checks a kernel takes minutes to compile, so only this machine's CPU gets one.
        set_property(SOURCE ${source} TARGET_DIRECTORY ${target} APPEND
                     PROPERTY COMPILE_OPTIONS -march=native -DHWY_COMPILE_ONLY_STATIC)
      endif()
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${children})
    codims_unit_for_each_folder(${child})
  endforeach()
endfunction()

if(CMAKE_UNITY_BUILD)
  codims_unit_for_each_folder(${PROJECT_SOURCE_DIR})
endif()
