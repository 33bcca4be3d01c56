find_package(pugixml REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(LibLZMA REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(BASE64_LIBRARY modpbase64 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(TEEM_LIBRARY teem REQUIRED)

codims_module(wrappers PRIVATE pugixml::pugixml FastFloat::fast_float SQLite::SQLite3
              LibLZMA::LibLZMA ${DEFLATE_LIBRARY} ${LZ4_LIBRARY} ${BASE64_LIBRARY} ${TEEM_LIBRARY}
              ${ZSTD_LIBRARY} nlohmann_json::nlohmann_json)
# Checking and converting arrays needs the vectorizer.
target_compile_options(codims_wrappers PRIVATE $<$<CONFIG:Release>:-O3>)
