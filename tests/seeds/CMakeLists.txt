if(CODIMS_TRACING)
  codims_unit_tests(seeds codims_test_session codims_test_process)
endif()
