#include "optimizer/binder/expressions.hpp"

#include <fmt/format.h>

#include <codims/text.hpp>
#include <utility>

#include "optimizer/binder/grouping.hpp"
#include "optimizer/binder/options.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/types.hpp"
#include "optimizer/binder/windows.hpp"

namespace codims::binder {
namespace {

using Syntax = ast::Expr::Kind;

// Gives every result the same type. In a choice the other arguments are conditions.
Expr branches(Expr::Kind kind, std::vector<Expr> arguments, std::string_view things) {
  Expr node{.kind = kind, .arguments = std::move(arguments)};
  const std::size_t count = node.arguments.size();
  const auto is_result = [&](std::size_t i) {
    return kind == Expr::Kind::coalesce || i % 2 == 1 || i + 1 == count;
  };
  for (std::size_t i = 0; i < count; ++i) {
    if (is_result(i))
      node.type = unify(node.type, node.arguments[i].type, things, node.arguments[i].range);
  }
  for (std::size_t i = 0; i < count; ++i) {
    Expr& argument = node.arguments[i];
    argument =
        is_result(i) ? convert(std::move(argument), node.type) : as_condition(std::move(argument));
  }
  return node;
}

Expr choice(std::vector<Expr> arguments) {
  return branches(Expr::Kind::choice, std::move(arguments), "the results of CASE");
}

Expr logic(Expr::Kind kind, std::vector<Expr> sides) {
  for (Expr& side : sides) side = as_condition(std::move(side));
  return {.kind = kind, .type = Type::boolean, .arguments = std::move(sides)};
}

// count(*) is count().
std::span<const ast::Expr> value_arguments(const ast::Expr& call) {
  const std::span<const ast::Expr> arguments = positional_arguments(call);
  const bool counts_rows = arguments.size() == 1 && arguments.front().kind == Syntax::star &&
                           arguments.front().names.empty() &&
                           same_name(call.names.front().text, "count");
  return counts_rows ? arguments.first(0) : arguments;
}

std::span<const ast::Expr> named_arguments(const ast::Expr& call) {
  return std::span(call.operands).subspan(positional_arguments(call).size());
}

}  // namespace

Expr ExpressionBinder::bind(const ast::Expr& syntax) {
  const Context::Hold level = context_.descend(1, syntax.range);
  context_.spend(syntax.kind == Syntax::literal ? 1 : 4, syntax.range);
  Expr bound = bind_node(syntax);
  bound.range = syntax.range;
  return bound;
}

std::vector<Output> ExpressionBinder::bind_item(const ast::SelectItem& item) {
  const ast::Expr& syntax = item.expression;
  if (syntax.kind == Syntax::star) return clause_.relations->expand(syntax);

  std::vector<Output> outputs;
  if (calls_aggregate(syntax)) {
    outputs = outputs_of(bind_aggregate(syntax));
    if (outputs.size() == 1) outputs.front().name = item.text;
  } else if (const std::optional<ast::Expr> name = as_name(syntax)) {
    outputs.push_back(bind_name(*name));
  } else {
    outputs.push_back({bind(syntax), item.text});
  }
  for (Output& output : outputs) output.expression.range = syntax.range;
  if (item.alias.text.empty()) return outputs;
  if (outputs.size() > 1) {
    fail(item.alias.range, fmt::format("{} gives {} columns, so it cannot have one name",
                                       syntax.names.front().text, outputs.size()));
  }
  outputs.front().name = item.alias.text;
  outputs.front().alias.clear();
  return outputs;
}

Expr ExpressionBinder::bind_node(const ast::Expr& syntax) {
  switch (syntax.kind) {
    case Syntax::literal: return Expr::constant(syntax.value);
    case Syntax::name:
    case Syntax::parameter: return bind_name(syntax).expression;
    case Syntax::call: return bind_call(syntax);
    case Syntax::arithmetic: return bind_arithmetic(syntax);
    case Syntax::operation: return bind_operation(syntax);
    case Syntax::all: return logic(Expr::Kind::all, bind_all(syntax.operands));
    case Syntax::any: return logic(Expr::Kind::any, bind_all(syntax.operands));
    case Syntax::choice: return choice(bind_all(syntax.operands));
    case Syntax::match: return bind_match(syntax);
    case Syntax::cast:
      return convert(bind(syntax.operands.front()), type_named(syntax.names.front()));
    case Syntax::between: return bind_between(syntax);
    case Syntax::in_query:
    case Syntax::subquery:
    case Syntax::exists: return bind_subquery(syntax);
    case Syntax::star:
      fail(syntax.range, "* can stand only in the list after SELECT and in count(*)");
    case Syntax::option: break;
  }
  fail(syntax.range, "an option cannot stand here");
}

std::vector<Expr> ExpressionBinder::bind_all(std::span<const ast::Expr> operands) {
  std::vector<Expr> bound;
  bound.reserve(operands.size());
  for (const ast::Expr& operand : operands) bound.push_back(bind(operand));
  return bound;
}

Expr ExpressionBinder::apply(std::string_view program, std::vector<Expr> arguments,
                             SourceRange range) {
  return call_scalar(context_, program, std::move(arguments), range);
}

Expr ExpressionBinder::bind_operation(const ast::Expr& syntax) {
  const std::string& program = syntax.names.front().text;
  std::vector<Expr> operands = bind_all(syntax.operands);
  if (program == "in" && operands.size() == 1) return Expr::constant(false);
  if (program == "not") operands.front() = as_condition(std::move(operands.front()));
  return apply(program, std::move(operands), syntax.range);
}

Expr ExpressionBinder::bind_between(const ast::Expr& syntax) {
  std::vector<Expr> operands = bind_all(syntax.operands);
  Expr above =
      apply(">=", list_of(context_.copy(operands[0]), std::move(operands[1])), syntax.range);
  Expr below = apply("<=", list_of(std::move(operands[0]), std::move(operands[2])), syntax.range);
  return logic(Expr::Kind::all, list_of(std::move(above), std::move(below)));
}

Expr ExpressionBinder::bind_match(const ast::Expr& syntax) {
  const Expr subject = bind(syntax.operands.front());
  std::vector<Expr> arguments = bind_all(std::span(syntax.operands).subspan(1));
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
    const SourceRange range = arguments[i].range;
    arguments[i] = apply("=", list_of(context_.copy(subject), std::move(arguments[i])), range);
  }
  return choice(std::move(arguments));
}

Expr ExpressionBinder::bind_call(const ast::Expr& syntax) {
  const ast::Name& name = syntax.names.front();
  if (syntax.window) return bind_window(syntax);
  if (calls_aggregate(syntax)) {
    const std::vector<PlanColumn> fields = bind_aggregate(syntax);
    if (fields.size() > 1) {
      fail(syntax.range,
           fmt::format("{} gives {} columns, so it cannot be part of an expression", name.text,
                       fields.size()),
           "select it alone in a subquery, and compute with that subquery's columns");
    }
    return Expr::reference(fields.front());
  }
  std::optional<Expr> conditional = bind_conditional(syntax);
  if (!conditional) require_program(context_.registry(), name);
  if (syntax.distinct || syntax.filter) {
    fail(syntax.range, fmt::format("{} needs an aggregate, and this call of {} is none",
                                   syntax.distinct ? "DISTINCT" : "FILTER", name.text));
  }
  if (conditional) return std::move(*conditional);
  return call_scalar(environment_, {name.text, bind_all(value_arguments(syntax)), syntax.range,
                                    named_arguments(syntax), clause_.relations, clause_.input});
}

// These look like calls, but evaluate an argument only where it is needed.
std::optional<Expr> ExpressionBinder::bind_conditional(const ast::Expr& call) {
  const std::string name = lower_case(call.names.front().text);
  const std::size_t count = call.operands.size();
  const auto require = [&](bool fits, std::string_view arguments) {
    if (!fits)
      fail(call.range, fmt::format("wrong number of arguments to {}", name),
           fmt::format("it is called as {}({})", name, arguments));
  };
  if (name == "iif") {
    require(count == 3, "condition, if_true, otherwise");
    return branches(Expr::Kind::choice, bind_all(call.operands), "the results of iif");
  }
  if (name != "coalesce" && name != "ifnull") return std::nullopt;
  require(name == "ifnull" ? count == 2 : count > 0, name == "ifnull" ? "a, b" : "a, b, ...");
  return branches(Expr::Kind::coalesce, bind_all(call.operands), "the arguments of " + name);
}

bool ExpressionBinder::calls_aggregate(const ast::Expr& syntax) const {
  return syntax.kind == Syntax::call && !syntax.window &&
         is_aggregate(context_.registry(), syntax.names.front().text,
                      value_arguments(syntax).size());
}

std::vector<PlanColumn> ExpressionBinder::bind_aggregate(const ast::Expr& call) {
  const std::string& name = call.names.front().text;
  if (clause_.grouping == nullptr) {
    fail(call.range, fmt::format("the aggregate {} cannot stand in {}", name, clause_.name),
         clause_.name == "WHERE" ? "a condition on groups belongs in HAVING" : "");
  }
  Clause inside = clause_;
  inside.name = "another aggregate";
  inside.grouping = nullptr;
  inside.windows = nullptr;
  return clause_.grouping->add_aggregate(
      ExpressionBinder(environment_, inside).bind_aggregate_call(call));
}

Expr ExpressionBinder::bind_aggregate_call(const ast::Expr& call) {
  const std::string& name = call.names.front().text;
  std::vector<Expr> arguments = bind_all(value_arguments(call));
  if (call.filter && arguments.empty() && same_name(name, "count"))
    arguments.push_back(Expr::constant(true));
  Expr bound =
      call_aggregate(environment_, {name, std::move(arguments), call.range, named_arguments(call),
                                    clause_.relations, clause_.input});
  bound.call.distinct = call.distinct;
  if (!call.filter) return bound;

  // An aggregate skips the rows in which an argument is NULL.
  if (bound.arguments.empty() || context_.registry().aggregate(bound.call).traits.sees_nulls)
    fail(call.filter->range, fmt::format("{} takes no FILTER", name), "use WHERE");
  const Expr condition = bind(*call.filter);
  for (Expr& argument : bound.arguments) {
    if (&argument != bound.arguments.data() && argument.kind == Expr::Kind::constant) continue;
    argument = choice(list_of(context_.copy(condition), std::move(argument), Expr{}));
  }
  return bound;
}

Expr ExpressionBinder::bind_window(const ast::Expr& call) {
  if (clause_.windows == nullptr) {
    fail(call.range, fmt::format("a window function cannot stand in {}", clause_.name),
         "select it in a subquery, and use that subquery's column");
  }
  Clause inside = clause_;
  inside.name = "another window function";
  inside.windows = nullptr;
  ExpressionBinder binder(environment_, inside);
  return clause_.windows->add(call, binder);
}

Expr bind_typed_constant(const Environment& environment, const ast::Expr& syntax,
                         std::string_view place) {
  Expr bound = ExpressionBinder(environment, {place}).bind(syntax);
  if (bound.kind == Expr::Kind::constant) return bound;
  try {
    return {.type = bound.type,
            .value = environment.context.runtime().compile(bound, {})(Batch{{}, 1}).get(0)};
  } catch (Error& error) {
    error.locate(syntax.range);
    throw;
  }
}

Value bind_constant(const Environment& environment, const ast::Expr& syntax,
                    std::string_view place) {
  return bind_typed_constant(environment, syntax, place).value;
}

Value bind_constant(const Environment& environment, const ast::Expr& syntax, std::string_view place,
                    const Type& type) {
  const Value value = bind_constant(environment, syntax, place);
  std::optional<Value> converted = exactly_as(value, type);
  if (converted && !value.is_null()) return std::move(*converted);
  fail(syntax.range,
       fmt::format("{} must be {}, but this is {}", place, type.name(), value.to_sql()));
}

}  // namespace codims::binder
