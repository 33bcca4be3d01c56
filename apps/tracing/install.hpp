#pragma once

namespace codims {

class Registry;

// Registers trace(...), the relations and programs of the tracing procedure, and their fusion.
void install_tracing(Registry& registry);

}  // namespace codims
