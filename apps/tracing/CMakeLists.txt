find_package(hwy REQUIRED)
find_package(Freetype REQUIRED)
find_file(CODIMS_FONT DejaVuSans.ttf PATH_SUFFIXES fonts share/fonts/truetype/dejavu REQUIRED)
codims_module(tracing PRIVATE hwy::hwy codims_wrappers codims_optimizer ${FREETYPE_LIBRARIES})
target_compile_definitions(codims_tracing PRIVATE CODIMS_FONT="${CODIMS_FONT}")
set_source_files_properties(picture/sheet.cpp PROPERTIES
                            COMPILE_OPTIONS "-isystem;${FREETYPE_INCLUDE_DIR_ft2build}")

# A particle's path must not depend on which pass computed a value, so only explicit multiply-adds
# are fused.
target_compile_options(codims_tracing PRIVATE -ffp-contract=off)
