#include "operators/context.hpp"
#include "operators/staged_split.hpp"

namespace codims {

Prepared prepare_union_all(const Plan& plan, const Context& context) {
  std::vector<Prepared> inputs;
  for (const Plan& input : plan.inputs) inputs.push_back(prepare(input, context));
  return [inputs = std::move(inputs)] {
    return split_stages([&inputs, next = std::size_t{0}]() mutable {
      return next < inputs.size() ? inputs[next++]() : nullptr;
    });
  };
}

}  // namespace codims
