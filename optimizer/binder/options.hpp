#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "optimizer/binder/context.hpp"

namespace codims::binder {

// Checks the options of one call against those that its program declares.
class OptionSet {
 public:
  OptionSet(const Program& program, SourceRange call) : program_(program), call_(call) {}

  // The declared option that is being given. Each may be given once.
  const Option& claim(const ast::Name& name);
  const Option& claim(std::size_t position, SourceRange range);

  // NULL is the same as leaving the option out.
  void set(const Option& option, const Value& value, SourceRange range);
  void set(const Option& option, Plan input);

  // Throws if a required option is missing. Appends the relations in the order of declaration.
  Options finish(std::vector<Plan>& inputs);

 private:
  const Option& claim(const Option& option, SourceRange range);

  const Program& program_;
  SourceRange call_;
  std::vector<const Option*> claimed_;
  Options values_;
  std::map<const Option*, Plan> inputs_;
};

// For a program whose options are all constants, given as `name => value`.
Options bind_options(const Environment& environment, const Program& program,
                     std::span<const ast::Expr> options, SourceRange call);

// The arguments before the first `name => value`. Throws if any others follow it.
std::span<const ast::Expr> positional_arguments(const ast::Expr& call);

}  // namespace codims::binder
