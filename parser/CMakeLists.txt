find_path(BOOST_HEADERS boost/spirit/home/x3.hpp REQUIRED)
codims_module(parser)
target_include_directories(codims_parser SYSTEM PRIVATE ${BOOST_HEADERS})
