#include "operators/functions/signature.hpp"

namespace codims::functions {
namespace {

template <class Kind>
void add_under_each_name(Registry& registry, const Signature& signature, Kinds kinds,
                         Kind& program) {
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    program.arguments.push_back({signature.arguments.begin()[i], kinds.begin()[i]});
  }
  program.variadic = signature.variadic;
  program.traits.cost_per_row_ns = signature.cost_ns;
  program.traits.sees_nulls = signature.sees_nulls;
  program.traits.summary = signature.summary;
  for (const char* name : signature.names) {
    program.name = name;
    registry.add(program);
  }
}

}  // namespace

void declare(Registry& registry, const Signature& signature, Kinds kinds, ScalarProgram program) {
  add_under_each_name(registry, signature, kinds, program);
}

void declare(Registry& registry, const Signature& signature, Kinds kinds,
             AggregateProgram program) {
  add_under_each_name(registry, signature, kinds, program);
}

void declare(Registry& registry, const Signature& signature, Kinds kinds, Type::Kind result,
             Column (*kernel)(const Batch&)) {
  ScalarProgram program;
  program.result = result;
  program.create = [kernel](const Expr&, Runtime&) -> Kernel { return kernel; };
  declare(registry, signature, kinds, std::move(program));
}

}  // namespace codims::functions
