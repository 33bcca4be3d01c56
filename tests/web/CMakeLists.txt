if(NOT TARGET codims_web)
  return()
endif()
codims_unit_tests(web codims_web)

function(viewer_script name)
  add_test(NAME web_${name} COMMAND python3 -B ${name}_test.py -v
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set_tests_properties(web_${name} PROPERTIES ENVIRONMENT CODIMS=$<TARGET_FILE:codims>)
endfunction()
viewer_script(server)
viewer_script(browser CONFIGURATIONS full)
