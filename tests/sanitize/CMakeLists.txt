# What every program of a sanitized build holds. Other builds know it only so that it is linted.
function(codims_sanitizer_objects name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}*.cpp)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  # They reach into oneTBB's classes, and their loops must not become calls of memcpy.
  target_compile_options(${name} PRIVATE -fno-sanitize=all -fno-builtin -fno-access-control)
endfunction()

codims_sanitizer_objects(codims_sanitizer_support "")
target_compile_definitions(codims_sanitizer_support PRIVATE _GLIBCXX_ASSERTIONS
                           CODIMS_REPORTS="${PROJECT_BINARY_DIR}/sanitizer_reports")

codims_sanitizer_objects(codims_address_support address/)

codims_sanitizer_objects(codims_thread_support thread/)
target_link_libraries(codims_thread_support PRIVATE TBB::tbb)
