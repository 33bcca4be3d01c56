if(CODIMS_RENDERING)
  find_package(hwy REQUIRED)
  codims_unit_tests(rendering codims_test_session codims_test_nodes hwy::hwy deflate)
endif()
