#include "apps/standard/standard_registry.hpp"

#include "wrappers/install.hpp"
#ifdef CODIMS_WITH_RENDERING
#include "apps/rendering/install.hpp"
#endif
#ifdef CODIMS_WITH_TRACING
#include "apps/tracing/install.hpp"
#endif

namespace codims {

Registry standard_registry() {
  Registry registry;
  install_wrappers(registry);
#ifdef CODIMS_WITH_TRACING
  install_tracing(registry);
#endif
#ifdef CODIMS_WITH_RENDERING
  install_rendering(registry);
#endif
  return registry;
}

}  // namespace codims
