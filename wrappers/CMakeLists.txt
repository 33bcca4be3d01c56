find_package(pugixml REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(Iconv REQUIRED)

codims_module(wrappers PRIVATE pugixml::pugixml FastFloat::fast_float sqlite3
              Iconv::Iconv LibLZMA::LibLZMA bz2 deflate lz4 sodium z zstd
              nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Checking and converting arrays needs the vectorizer.
target_compile_options(codims_wrappers PRIVATE $<$<CONFIG:Release>:-O3>)
