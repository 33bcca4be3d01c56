find_package(Boost 1.74 REQUIRED)
codims_module(parser PRIVATE Boost::headers)
