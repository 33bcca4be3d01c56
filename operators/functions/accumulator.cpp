#include "operators/functions/accumulator.hpp"

namespace codims::functions {

void add_aggregate(Registry& registry, const Signature& signature, Kinds kinds, Type::Kind result,
                   std::unique_ptr<Accumulator> (*make)(const Expr& call)) {
  const std::string name = *signature.names.begin();
  AggregateProgram program;
  program.result = {{name, result}};
  if (result == Type::any) {
    program.bind = [name](Binding& call) { return Schema{{name, call.arguments()[0].type}}; };
  }
  program.create = [make](const Expr& call, Runtime&) { return make(call); };
  declare(registry, signature, kinds, std::move(program));
}

}  // namespace codims::functions
