#include "operators/functions/signature.hpp"

#include <algorithm>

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

bool is_constant(const Expr& expression, const Registry& registry) {
  if (expression.is_column()) return false;
  if (expression.kind == Expr::Kind::call &&
      !registry.scalar(expression.call).traits.deterministic) {
    return false;
  }
  return std::all_of(expression.arguments.begin(), expression.arguments.end(),
                     [&](const Expr& argument) { return is_constant(argument, registry); });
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

std::optional<Value> constant_value(const Expr& argument, Runtime& runtime) {
  if (argument.kind == Expr::Kind::constant) return argument.value;
  if (!is_constant(argument, runtime.registry())) return std::nullopt;
  return runtime.compile(argument, {})(Batch{.rows = 1}).get(0);
}

}  // namespace codims::functions
