if(CODIMS_TRACING AND CODIMS_RENDERING)
  foreach(test "chaos;--schedules;24;--lanes;4" "load;--seconds;5;--clients;8;--crowd;12")
    list(POP_FRONT test name)
    add_test(NAME ${name} CONFIGURATIONS full
             COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py $<TARGET_FILE:codims> ${test})
  endforeach()
endif()
