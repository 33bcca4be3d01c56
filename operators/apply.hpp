#pragma once

#include <codims/program.hpp>

#include "operators/context.hpp"

namespace codims {

// Apply: the kernel of a call to a scalar program, with all that the engine promises around it.
// Rows with NULLs are left out, a costly program's rows are spread over the threads, and a failure
// names the program.
Kernel apply_program(const Expr& call, const Context& context);

}  // namespace codims
