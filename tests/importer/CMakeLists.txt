if(TARGET codims_importer)
  codims_unit_tests(importer codims_test_session)
  add_dependencies(importer_tests codims_importer)
endif()
