if(CODIMS_TRACING AND CODIMS_RENDERING)
  codims_unit_tests(formats codims_test_nodes)
endif()
