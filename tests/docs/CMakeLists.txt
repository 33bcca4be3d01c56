find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(python ${Python3_EXECUTABLE} -B)

add_test(NAME docs_links COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/check_links.py)
if(CODIMS_TRACING AND CODIMS_RENDERING AND TARGET codims_importer)
  add_test(NAME docs_examples
           COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/run_examples.py ${PROJECT_BINARY_DIR})
endif()
