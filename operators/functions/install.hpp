#pragma once

namespace codims {

class Registry;

// Registers SQL's operators, the built-in scalar functions and aggregates, and range().
void install_functions(Registry& registry);

}  // namespace codims
