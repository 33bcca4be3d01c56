find_package(hwy REQUIRED)
codims_find_library(freetype freetype/ftadvanc.h)
find_file(CODIMS_FONT DejaVuSans.ttf PATH_SUFFIXES fonts share/fonts/truetype/dejavu REQUIRED)
codims_module(tracing PRIVATE hwy::hwy codims_wrappers codims_optimizer)
codims_late_library(freetype codims_tracing apps/tracing/picture/freetype_calls.hpp
                    tracing::FreeTypeCalls)
target_compile_definitions(codims_tracing PRIVATE CODIMS_FONT="${CODIMS_FONT}")

# A particle's path must not depend on which pass computed a value, so only explicit multiply-adds
# are fused.
target_compile_options(codims_tracing PRIVATE -ffp-contract=off)
