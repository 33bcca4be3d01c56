if(NOT CODIMS_RENDERING)
  return()
endif()
codims_unit_tests(fuzz codims_test_session)

# libFuzzer needs Clang, with -fsanitize=fuzzer-no-link in CMAKE_CXX_FLAGS.
if(CODIMS_FUZZ)
  add_executable(fuzzer libfuzzer/entry.cpp targets.cpp)
  target_link_libraries(fuzzer PRIVATE codims_test_session)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
