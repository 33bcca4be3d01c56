#pragma once

#include <codims/registry.hpp>
#include <initializer_list>

namespace codims::functions {

// What help says about a built-in program, and what the optimizer assumes of it.
struct Signature {
  std::initializer_list<const char*> names;
  std::initializer_list<const char*> arguments;
  const char* summary;
  double cost_ns = 1;
  bool sees_nulls = false;
  bool variadic = false;
};

using Kinds = std::initializer_list<Type::Kind>;

// Registers `program` under each name, with one of `kinds` for each argument.
void declare(Registry& registry, const Signature& signature, Kinds kinds, ScalarProgram program);
void declare(Registry& registry, const Signature& signature, Kinds kinds, AggregateProgram program);

// For a kernel that is the same in every call.
void declare(Registry& registry, const Signature& signature, Kinds kinds, Type::Kind result,
             Column (*kernel)(const Batch&));

}  // namespace codims::functions
