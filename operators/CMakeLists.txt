codims_module(operators)

# At -O2 the compiler leaves loops of unknown length, and those with a condition on reals, scalar.
file(GLOB functions CONFIGURE_DEPENDS functions/*.cpp)
set_source_files_properties(${functions} PROPERTIES COMPILE_OPTIONS
                            "-ftree-vectorize;-fno-trapping-math")
