#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "optimizer/binder/context.hpp"

namespace codims::binder {

// A call to a scalar program or an aggregate, with its positional arguments bound.
struct CallSite {
  std::string_view program;
  std::vector<Expr> arguments;
  SourceRange range = {};
  std::span<const ast::Expr> options = {};
  const Relations* relations = nullptr;  // whose columns the arguments read,
  const Plan* input = nullptr;           // and the plan that gives them
};

// Each picks the overload that needs the fewest conversions, and lets the program bind itself.
Expr call_scalar(const Environment& environment, CallSite site);
Expr call_aggregate(const Environment& environment, CallSite site);

Expr call_scalar(Context& context, std::string_view program, std::vector<Expr> arguments,
                 SourceRange range);

// Whether a call with this many arguments is to an aggregate, as max(a) is and max(a, b) is not.
bool is_aggregate(const Registry& registry, std::string_view program, std::size_t argument_count);

// Throws unless a scalar program or an aggregate has the name.
void require_program(const Registry& registry, const ast::Name& name);

// A hint for a name that is none of `programs`.
std::string suggest_program(std::string_view name, std::span<const Program* const> programs);

}  // namespace codims::binder
