#pragma once

#include "operators/context.hpp"
#include "operators/selection.hpp"

namespace codims {

// Neither needs its expressions or layout to stay alive.
Evaluator compile(const Expr& expression, Layout layout, const Context& context);

// Gives a batch with one column for each expression.
using Projection = std::function<Batch(const Batch&)>;
Projection compile_all(std::span<const Expr> expressions, Layout layout, const Context& context);

}  // namespace codims
