if(CODIMS_RENDERING AND CODIMS_TRACING)
  codims_unit_tests(resample codims_test_session codims_test_nodes)
endif()
