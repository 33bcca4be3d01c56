# A compiler from conda must get its own environment's libraries, and not the system's.
cmake_path(SET compiler_prefix NORMALIZE "${CMAKE_CXX_COMPILER}/../..")
if(EXISTS ${compiler_prefix}conda-meta)
  list(APPEND CMAKE_PREFIX_PATH ${compiler_prefix})
endif()

# Makes NAME a target, for a library whose CMake package is missing or differs between systems. Further
# arguments are names of its file to prefer.
function(codims_find_library name header)
  find_path(${name}_HEADERS ${header} PATH_SUFFIXES ${name}2 REQUIRED)
  find_library(${name}_LIBRARY NAMES ${ARGN} ${name} NAMES_PER_DIR REQUIRED)
  add_library(${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_HEADERS})
endfunction()

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
codims_find_library(bz2 bzlib.h)
codims_find_library(deflate libdeflate.h)
codims_find_library(edit histedit.h)
codims_find_library(lz4 lz4.h)
codims_find_library(seccomp seccomp.h)
codims_find_library(sodium sodium.h)
codims_find_library(sqlite3 sqlite3.h)
codims_find_library(z zlib.h)
codims_find_library(zmq zmq.h)
codims_find_library(zstd zstd.h)
# Of OpenSSL only SHA-256 is used, and loading all of it would add a millisecond to each start.
codims_find_library(crypto openssl/sha.h libcrypto.a)
