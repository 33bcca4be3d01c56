find_package(nlohmann_json REQUIRED)

add_subdirectory(server)

codims_late_module(http codims_web http/httplib_listener.cpp)
find_path(HTTPLIB_HEADERS httplib.h REQUIRED)
target_include_directories(codims_http SYSTEM PRIVATE ${HTTPLIB_HEADERS})
# Debian splits the header, and builds the rest with these options. Elsewhere it stands alone.
find_library(HTTPLIB_LIBRARY cpp-httplib HINTS ${HTTPLIB_HEADERS}/../lib NO_DEFAULT_PATH
             PATH_SUFFIXES ${CMAKE_LIBRARY_ARCHITECTURE})
if(HTTPLIB_LIBRARY)
  target_link_libraries(codims_http PRIVATE ${HTTPLIB_LIBRARY})
  target_compile_definitions(codims_http PRIVATE CPPHTTPLIB_OPENSSL_SUPPORT CPPHTTPLIB_ZLIB_SUPPORT
                             CPPHTTPLIB_BROTLI_SUPPORT)
endif()

# The page's files become string literals. The unit exists once CMake has run, for clang-tidy.
file(GLOB page CONFIGURE_DEPENDS page/*)
set(page_unit ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
set(embed ${CMAKE_COMMAND} -DUNIT=${page_unit} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake)
execute_process(COMMAND ${embed} COMMAND_ERROR_IS_FATAL ANY)
add_custom_command(OUTPUT ${page_unit} COMMAND ${embed} DEPENDS ${page} embed_page.cmake)
add_library(codims_page STATIC ${page_unit})
target_include_directories(codims_page PRIVATE ${PROJECT_SOURCE_DIR})
