find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(pugixml REQUIRED)

codims_module(rendering PRIVATE Eigen3::Eigen hwy::hwy pugixml::pugixml zstd codims_wrappers)
# Meshes are resampled by the tracer's search for cells.
if(TARGET codims_tracing)
  target_link_libraries(codims_rendering PRIVATE codims_tracing)
  set_source_files_properties(volume_source.cpp PROPERTIES COMPILE_DEFINITIONS CODIMS_WITH_TRACING)
endif()
# Their loops over pixels and axes are left to the compiler to vectorize and unroll.
set_source_files_properties(partial_image.cpp partial_image_codec.cpp surface_hits.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
# SSE4 and the portable code already cover the CPUs that lack AVX2.
target_compile_definitions(codims_rendering PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3)
