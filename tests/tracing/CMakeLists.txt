if(CODIMS_TRACING)
  find_package(hwy REQUIRED)
  codims_unit_tests(tracing codims_test_session hwy::hwy)
endif()
