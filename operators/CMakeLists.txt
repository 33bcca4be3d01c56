codims_module(operators)

# At -O2 the compiler leaves loops of unknown length, and those with a condition on reals, scalar.
target_compile_options(codims_operators PRIVATE -ftree-vectorize -fno-trapping-math)
