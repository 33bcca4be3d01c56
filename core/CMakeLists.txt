# Shared, so that the program and its plug-ins use one copy.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(codims_core SHARED ${sources})
target_include_directories(codims_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(codims_core PUBLIC cxx_std_20)
target_link_libraries(codims_core PRIVATE fmt::fmt TBB::tbb)
