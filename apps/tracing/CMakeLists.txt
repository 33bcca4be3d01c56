find_package(hwy REQUIRED)
find_library(STB_LIBRARY libstb.a REQUIRED)
find_file(CODIMS_FONT DejaVuSans.ttf PATHS /usr/share/fonts/truetype/dejavu REQUIRED)
codims_module(tracing PRIVATE hwy::hwy codims_wrappers ${STB_LIBRARY})
target_compile_definitions(codims_tracing PRIVATE CODIMS_FONT="${CODIMS_FONT}")

# A particle's path must not depend on which pass computed a value, so only explicit multiply-adds
# are fused.
target_compile_options(codims_tracing PRIVATE -ffp-contract=off)
