if(NOT TARGET codims_python)
  return()
endif()
set(CODIMS_PYVISTA_PYTHON "" CACHE FILEPATH
    "A Python with PyVista and pytest, of the version that the module is built for")

function(codims_python_tests name python)
  add_test(NAME ${name} ${ARGN} COMMAND ${python} -m pytest -q -p no:cacheprovider
           ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
               PYTHONDONTWRITEBYTECODE=1 CODIMS_PROGRAM=$<TARGET_FILE:codims>
               CODIMS_SPEED_PLUGIN=$<TARGET_FILE:speed>)
  set_property(TEST ${name} PROPERTY TIMEOUT 900)
endfunction()

# The second run adds the tests that need PyVista, and has the newest NumPy and pandas.
codims_python_tests(python ${CODIMS_PYTHON_EXECUTABLE})
if(CODIMS_PYVISTA_PYTHON)
  codims_python_tests(python_with_pyvista ${CODIMS_PYVISTA_PYTHON} CONFIGURATIONS full)
endif()
