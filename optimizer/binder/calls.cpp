#include "optimizer/binder/calls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <codims/program_errors.hpp>
#include <codims/text.hpp>

#include "optimizer/binder/options.hpp"
#include "optimizer/binder/relations.hpp"
#include "optimizer/binder/types.hpp"
#include "optimizer/binder/windows.hpp"

namespace codims::binder {
namespace {

constexpr std::size_t most_types_shown = 8;

class CallBinding final : public Binding {
 public:
  CallBinding(Context& context, const CallSite& site, Expr& call)
      : context_(context), site_(site), call_(call) {}

  Planner& planner() override { return context_.planner(); }
  std::vector<Expr>& arguments() override { return call_.arguments; }
  Options& options() override { return call_.call.options; }

  Origin origin(std::size_t argument) override {
    const Expr& expression = call_.arguments.at(argument);
    if (site_.input == nullptr || !expression.is_column()) return {};
    return find_origin(*site_.input, expression.column, context_.registry());
  }

  std::optional<Expr> sibling(std::size_t argument, std::string_view name) override {
    const Expr* expression = &call_.arguments.at(argument);
    if (expression->is_call_to("cast")) expression = &expression->arguments.front();
    if (site_.relations == nullptr || !expression->is_column()) return std::nullopt;
    const std::optional<Candidate> own = site_.relations->find(expression->column);
    if (!own) return std::nullopt;
    Relations row;
    row.add({own->relation->name, own->relation->columns});
    const std::vector<Candidate> found = row.find({}, name);
    if (found.empty()) return std::nullopt;
    return read_column(context_, found, {std::string(name), expression->range}).expression;
  }

 private:
  Context& context_;
  const CallSite& site_;
  Expr& call_;
};

bool takes_count(const Program& program, std::size_t count) {
  const std::size_t declared = program.arguments.size();
  return count == declared || (program.variadic && declared > 0 && count > declared);
}

const Type& declared_type(const Program& program, std::size_t argument) {
  return program.arguments[std::min(argument, program.arguments.size() - 1)].type;
}

std::optional<std::int64_t> cost_of_call(const Program& program, std::span<const Expr> arguments) {
  if (!takes_count(program, arguments.size())) return std::nullopt;
  std::int64_t total = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<int> cost = conversion_cost(arguments[i].type, declared_type(program, i));
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

bool is_operator(std::string_view name) {
  constexpr std::array<std::string_view, 4> words = {"in", "like", "not", "negate"};
  return name.find_first_of(" +-*/%|<>=&~") != std::string_view::npos ||
         std::find(words.begin(), words.end(), name) != words.end();
}

std::string signature(const Program& program) {
  std::vector<std::string> parts;
  parts.reserve(program.arguments.size() + 1);
  for (const Argument& argument : program.arguments)
    parts.push_back(argument.name + " " + argument.type.name());
  if (program.variadic) parts.emplace_back("...");
  return fmt::format("{}({})", program.name, fmt::join(parts, ", "));
}

template <class P>
void append_programs(std::vector<const Program*>& programs, const std::deque<P>& more) {
  for (const P& program : more) programs.push_back(&program);
}

std::vector<const Program*> callable_programs(const Registry& registry) {
  std::vector<const Program*> programs;
  append_programs(programs, registry.scalars());
  append_programs(programs, registry.aggregates());
  return programs;
}

[[noreturn]] void refuse_operands(const CallSite& site) {
  std::vector<std::string> types;
  bool has_text = false;
  for (const Expr& operand : site.arguments) {
    const std::string type = operand.type.name();
    const bool is_new = std::find(types.begin(), types.end(), type) == types.end();
    if (operand.type != Type::any && (is_new || site.arguments.size() == 2)) types.push_back(type);
    has_text |= operand.type == Type::text;
  }
  const bool joins_text = site.program == "+" && has_text;
  fail(site.range,
       fmt::format("cannot apply \"{}\" to {}", site.program == "negate" ? "-" : site.program,
                   fmt::join(types, " and ")),
       joins_text ? "|| joins text, and CAST(value AS REAL) reads a number from it"
       : has_text || site.program == "like" ? "convert with CAST(value AS type)"
                                            : "");
}

[[noreturn]] void refuse_arguments(const Registry& registry, const CallSite& site) {
  if (is_operator(site.program)) refuse_operands(site);
  std::vector<std::string> given;
  for (const Expr& argument : site.arguments) {
    if (given.size() == most_types_shown) {
      given.emplace_back("...");
      break;
    }
    given.push_back(argument.type == Type::any ? "NULL" : argument.type.name());
  }
  std::vector<std::string> forms;
  for (const Program* program : callable_programs(registry)) {
    if (same_name(program->name, site.program)) forms.push_back(signature(*program));
  }
  fail(site.range, fmt::format("cannot call {}({})", site.program, fmt::join(given, ", ")),
       fmt::format("it is called as {}", fmt::join(forms, " or ")));
}

// Fills in all of the call but its result.
template <class P>
const P& start_call(const Environment& environment, const std::vector<const P*>& overloads,
                    CallSite& site, Expr& call) {
  const Registry& registry = environment.context.registry();
  if (overloads.empty()) require_program(registry, {std::string(site.program), site.range});
  std::optional<std::int64_t> least;
  for (std::uint32_t i = 0; i < overloads.size(); ++i) {
    const std::optional<std::int64_t> cost = cost_of_call(*overloads[i], site.arguments);
    if (!cost || (least && *least <= *cost)) continue;
    least = cost;
    call.call.overload = i;
  }
  if (!least) refuse_arguments(registry, site);

  const P& program = *overloads[call.call.overload];
  call.call.program = program.name;
  call.call.options = bind_options(environment, program, site.options, site.range);
  call.arguments = std::move(site.arguments);
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    call.arguments[i] = convert(std::move(call.arguments[i]), declared_type(program, i));
  }
  return program;
}

template <class P>
auto result_of(const P& program, Context& context, const CallSite& site, Expr& call) {
  auto result = program.result;
  CallBinding binding(context, site, call);
  if (program.bind) plan_with_program(program, site.range, [&] { result = program.bind(binding); });
  return result;
}

}  // namespace

Expr call_scalar(const Environment& environment, CallSite site) {
  Context& context = environment.context;
  Expr call{.kind = Expr::Kind::call, .range = site.range};
  const ScalarProgram& program =
      start_call(environment, context.registry().scalars_named(site.program), site, call);
  call.type = result_of(program, context, site, call);
  return call;
}

Expr call_aggregate(const Environment& environment, CallSite site) {
  Context& context = environment.context;
  Expr call{.kind = Expr::Kind::call, .range = site.range};
  const AggregateProgram& program =
      start_call(environment, context.registry().aggregates_named(site.program), site, call);
  call.call.result = result_of(program, context, site, call);
  if (call.call.result.empty())
    fail(site.range, fmt::format("the aggregate \"{}\" declares no result", program.name));
  call.type = call.call.result.front().type;
  return call;
}

Expr call_scalar(Context& context, std::string_view program, std::vector<Expr> arguments,
                 SourceRange range) {
  return call_scalar(Environment{context}, {program, std::move(arguments), range});
}

bool is_aggregate(const Registry& registry, std::string_view program, std::size_t argument_count) {
  const std::vector<const AggregateProgram*> overloads = registry.aggregates_named(program);
  if (overloads.empty()) return false;
  return registry.scalars_named(program).empty() ||
         std::any_of(overloads.begin(), overloads.end(), [&](const Program* overload) {
           return takes_count(*overload, argument_count);
         });
}

void require_program(const Registry& registry, const ast::Name& name) {
  if (!registry.scalars_named(name.text).empty() || !registry.aggregates_named(name.text).empty())
    return;
  if (registry.table_named(name.text) != nullptr) {
    fail(name.range, fmt::format("\"{}\" gives a relation, not a value", name.text),
         fmt::format("write SELECT * FROM {}(...)", name.text));
  }
  if (is_window_function(name.text)) {
    fail(name.range, fmt::format("the window function {} needs OVER", name.text),
         fmt::format("write {}(...) OVER (PARTITION BY ... ORDER BY ...)", name.text));
  }
  static const std::array<Program, 3> forms = {{{"coalesce"}, {"ifnull"}, {"iif"}}};
  std::vector<const Program*> programs = callable_programs(registry);
  std::erase_if(programs, [](const Program* program) { return is_operator(program->name); });
  for (const Program& form : forms) programs.push_back(&form);
  fail(name.range, fmt::format("no program is named \"{}\"", name.text),
       suggest_program(name.text, programs));
}

std::string suggest_program(std::string_view name, std::span<const Program* const> programs) {
  std::vector<std::string> names;
  names.reserve(programs.size());
  for (const Program* program : programs) names.push_back(program->name);
  const std::string* near = nearest(name, names);
  if (near == nullptr) return suggest(name, names);
  const std::string& plugin = programs[static_cast<std::size_t>(near - names.data())]->plugin;
  return fmt::format("did you mean \"{}\"?{}", *near,
                     plugin.empty() ? "" : " It comes from the plug-in " + plugin + ".");
}

}  // namespace codims::binder
