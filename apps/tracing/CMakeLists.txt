find_package(hwy REQUIRED)
codims_module(tracing PRIVATE hwy::hwy)

# A particle's path must not depend on which pass computed a value, so only explicit multiply-adds
# are fused.
target_compile_options(codims_tracing PRIVATE -ffp-contract=off)
