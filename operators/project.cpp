#include "operators/evaluator.hpp"

namespace codims {

Prepared prepare_project(const Plan& plan, const Context& context) {
  return [input = prepare(plan.inputs[0], context),
          project = compile_all(plan.expressions, plan.inputs[0].columns, context)] {
    return transform_batches(input(), std::cref(project));
  };
}

}  // namespace codims
