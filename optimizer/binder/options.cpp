#include "optimizer/binder/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/types.hpp"

namespace codims::binder {

const Option& OptionSet::claim(const ast::Name& name) {
  std::vector<std::string> choices;
  for (const Option& option : program_.options) {
    if (same_name(option.name, name.text)) return claim(option, name.range);
    choices.push_back(option.name);
  }
  fail(name.range, fmt::format("{} has no option named \"{}\"", program_.name, name.text),
       choices.empty() ? "it takes no options" : suggest(name.text, choices));
}

const Option& OptionSet::claim(std::size_t position, SourceRange range) {
  const std::size_t most = program_.options.size();
  if (position >= most)
    fail(range, fmt::format("too many arguments: {} takes at most {}", program_.name, most));
  return claim(program_.options[position], range);
}

const Option& OptionSet::claim(const Option& option, SourceRange range) {
  if (std::find(claimed_.begin(), claimed_.end(), &option) != claimed_.end()) {
    fail(range, fmt::format("the option \"{}\" of {} is given twice", option.name, program_.name));
  }
  claimed_.push_back(&option);
  return option;
}

void OptionSet::set(const Option& option, const Value& value, SourceRange range) {
  if (value.is_null()) return;
  std::optional<Value> converted = exactly_as(value, option.type);
  if (!converted) {
    fail(range,
         fmt::format("the option \"{}\" of {} must be {}, but {} is {}", option.name, program_.name,
                     option.type.name(), value.to_sql(), value.type().name()));
  }
  values_.set(option.name, std::move(*converted));
}

void OptionSet::set(const Option& option, Plan input) {
  inputs_.emplace(&option, std::move(input));
}

Options OptionSet::finish(std::vector<Plan>& inputs) {
  for (const Option& option : program_.options) {
    if (const auto input = inputs_.find(&option); input != inputs_.end()) {
      values_.set(option.name, inputs.size());
      inputs.push_back(std::move(input->second));
    }
    if (option.need == Option::required && !values_.has(option.name)) {
      fail(call_, fmt::format("{} needs the option \"{}\"", program_.name, option.name),
           fmt::format("add {} => ...", option.name));
    }
  }
  return std::move(values_);
}

Options bind_options(const Environment& environment, const Program& program,
                     std::span<const ast::Expr> options, SourceRange call) {
  OptionSet set(program, call);
  for (const ast::Expr& given : options) {
    const Option& option = set.claim(given.names.front());
    const ast::Expr& value = given.operands.front();
    set.set(option, bind_constant(environment, value, "an option"), value.range);
  }
  std::vector<Plan> no_inputs;
  return set.finish(no_inputs);
}

std::span<const ast::Expr> positional_arguments(const ast::Expr& call) {
  const auto is_option = [](const ast::Expr& argument) {
    return argument.kind == ast::Expr::Kind::option;
  };
  const auto first_option = std::find_if(call.operands.begin(), call.operands.end(), is_option);
  const auto stray = std::find_if_not(first_option, call.operands.end(), is_option);
  if (stray != call.operands.end()) {
    fail(stray->range, "an argument without a name cannot follow one with a name",
         "move it to the front, or write name => value");
  }
  return {call.operands.begin(), first_option};
}

}  // namespace codims::binder
