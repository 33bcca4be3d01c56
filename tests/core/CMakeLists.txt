codims_unit_tests(core)
