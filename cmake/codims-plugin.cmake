# codims_add_plugin(NAME SOURCE...) builds NAME.so, for `--plugin` and LOAD.
function(codims_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE codims::core)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  # A missing definition is then reported by the build, and not by the first user.
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  # With no build type, CMake would leave the loops unoptimized.
  target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2>)
endfunction()
