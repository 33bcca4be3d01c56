#include <codims/plugin.hpp>

void function_that_nothing_defines();

CODIMS_PLUGIN(unresolved, registry) {
  function_that_nothing_defines();
  registry.add(codims::Setting{"never", true, ""});
}
