if(CODIMS_TRACING AND CODIMS_RENDERING)
  codims_unit_tests(exnode codims_test_nodes codims_test_session)
endif()
