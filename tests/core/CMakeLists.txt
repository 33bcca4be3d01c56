codims_unit_tests(core TBB::tbb)
