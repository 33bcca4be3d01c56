# A conda environment has some of our libraries for the sake of other packages, and they must not be
# mixed with the system's. So they count only if the compiler is the environment's too.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
                OUTPUT_VARIABLE python_prefix)
foreach(prefix IN ITEMS "${python_prefix}" "$ENV{CONDA_PREFIX}")
  cmake_path(IS_PREFIX prefix ${CMAKE_CXX_COMPILER} NORMALIZE has_compiler)
  if(EXISTS "${prefix}/conda-meta" AND NOT has_compiler)
    list(APPEND CMAKE_IGNORE_PREFIX_PATH ${prefix})
  endif()
endforeach()
