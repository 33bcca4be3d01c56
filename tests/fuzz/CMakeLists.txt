if(NOT CODIMS_RENDERING)
  return()
endif()
codims_unit_tests(fuzz codims_test_session)

if(CODIMS_SANITIZE STREQUAL address)
  # The libraries that hold parsers tell libFuzzer which way each input went.
  foreach(library core parser optimizer wrappers engine rendering)
    target_compile_options(codims_${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer/entry.cpp messages.cpp targets.cpp)
  target_link_libraries(fuzzer PRIVATE codims_test_session)
  # libFuzzer's main comes before that of doctest, which the test support holds.
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
endif()
