#include <fmt/format.h>

#include <codims/program_errors.hpp>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/options.hpp"
#include "optimizer/binder/queries.hpp"

namespace codims::binder {
namespace {

using Syntax = ast::Expr::Kind;

constexpr std::string_view view_note = ", in the view ";

void relocate(Expr& expression, SourceRange range) {
  expression.range = range;
  for (Expr& argument : expression.arguments) relocate(argument, range);
}

void relocate(Plan& plan, SourceRange range) {
  plan.range = range;
  for (Expr& expression : plan.expressions) relocate(expression, range);
  for (Plan& input : plan.inputs) relocate(input, range);
}

// What a program bound on its own has no place in the text but the program's call.
void fill_ranges(Plan& plan, SourceRange range) {
  if (plan.range.empty()) plan.range = range;
  for (Plan& input : plan.inputs) fill_ranges(input, range);
}

const TableProgram& table_named(const Registry& registry, const ast::Name& name) {
  if (const TableProgram* program = registry.table_named(name.text)) return *program;
  if (!registry.scalars_named(name.text).empty() || !registry.aggregates_named(name.text).empty()) {
    fail(name.range, fmt::format("\"{}\" gives a value, not a relation", name.text),
         fmt::format("write SELECT {}(...)", name.text));
  }
  std::vector<const Program*> programs;
  for (const TableProgram& program : registry.tables()) programs.push_back(&program);
  fail(name.range, fmt::format("no table program is named \"{}\"", name.text),
       suggest_program(name.text, programs));
}

Plan call_table(Context& context, const TableProgram& program, OptionSet& options,
                SourceRange range) {
  Plan node{.kind = Plan::Kind::table, .call = {program.name}, .range = range};
  node.call.options = options.finish(node.inputs);
  plan_with_program(program, range, [&] { program.bind(node, context.planner()); });
  fill_ranges(node, range);
  return node;
}

Plan bind_path(Context& context, const std::string& path, SourceRange range) {
  try {
    const TableProgram& program =
        table_named(context.registry(), {context.registry().file_table_for(path).program, range});
    OptionSet options(program, range);
    options.set(options.claim(0, range), path, range);
    return call_table(context, program, options, range);
  } catch (Error& error) {
    error.locate(range);
    throw;
  }
}

bool in_persistent_view(const Environment& environment) {
  return environment.view != nullptr && environment.view->persistent;
}

// The run's own names come first, so that a query with no others never needs the catalog.
std::optional<std::string> dataset_named(const Environment& environment, const std::string& name) {
  for (const CommonQuery* common = environment.common; common != nullptr;
       common = common->previous) {
    if (same_name(common->definition->name.text, name)) return std::nullopt;
  }
  const Scope& scope = environment.context.scope();
  const bool is_view = !in_persistent_view(environment) && scope.views.contains(lower_case(name));
  if (is_view || scope.parameters.has(name)) return std::nullopt;
  return environment.context.dataset_path(name);
}

// Whether an argument can only be a relation, and no constant.
bool is_relation(Context& context, const ast::Expr& value) {
  if (value.kind == Syntax::subquery) return true;
  if (value.names.size() != 1) return false;
  const std::string& name = value.names.front().text;
  if (value.kind == Syntax::call) return context.registry().table_named(name) != nullptr;
  return value.kind == Syntax::name && !context.scope().parameters.has(name);
}

// `dt = 0.01` would pass for a condition, and fill some other option by position.
void refuse_equals_sign(const Program& program, const ast::Expr& argument) {
  if (argument.kind != Syntax::operation || argument.names.front().text != "=") return;
  const ast::Expr& left = argument.operands.front();
  if (left.kind != Syntax::name) return;
  for (const Option& option : program.options) {
    if (!same_name(option.name, left.names.front().text)) continue;
    fail(argument.names.front().range,
         "an option is given with =>, not with =", fmt::format("write {} => ...", option.name));
  }
}

Plan bind_table_call(const Environment& environment, const ast::Expr& call) {
  const Context::Hold level = environment.context.descend(2, call.range);
  const TableProgram& program = table_named(environment.context.registry(), call.names.front());
  if (call.distinct) fail(call.range, "DISTINCT needs an aggregate");
  const std::size_t positional = positional_arguments(call).size();
  OptionSet options(program, call.range);
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const ast::Expr& given = call.operands[i];
    refuse_equals_sign(program, given);
    const Option& option =
        i < positional ? options.claim(i, given.range) : options.claim(given.names.front());
    const ast::Expr& value = i < positional ? given : given.operands.front();
    const bool takes_either = option.form == Option::constant_or_table;
    const std::optional<std::string> dataset =
        takes_either && value.kind == Syntax::name
            ? dataset_named(environment, value.names.front().text)
            : std::nullopt;
    if (dataset) {
      options.set(option, *dataset, value.range);
    } else if (option.form == Option::table ||
               (takes_either && is_relation(environment.context, value))) {
      options.set(option, bind_source(environment, value));
    } else {
      options.set(option,
                  bind_constant(environment, value, fmt::format("the option \"{}\"", option.name)),
                  value.range);
    }
  }
  return call_table(environment.context, program, options, call.range);
}

// The text of a view may be gone, so all that is in it points at the place where it is used.
Plan bind_view(const Environment& environment, const View& view, const ast::Name& name) {
  for (const OpenView* open = environment.view; open != nullptr; open = open->user) {
    if (open->persistent == in_persistent_view(environment) && same_name(open->name, name.text))
      fail(name.range, fmt::format("the view \"{}\" is defined by itself", name.text));
  }
  const OpenView open{name.text, environment.view, view.persistent};
  try {
    Plan plan = bind_query({.context = environment.context, .view = &open}, *view.query,
                           view.columns, name.range);
    relocate(plan, name.range);
    return plan;
  } catch (const Error& error) {
    std::string message = error.what();
    if (message.find(view_note) == std::string::npos)
      message += fmt::format("{}\"{}\"", view_note, name.text);
    throw Error(error.kind(), message, error.hint(), name.range);
  }
}

bool names_itself(const Environment& environment, const ast::Name& name) {
  return environment.defining != nullptr &&
         same_name(environment.defining->definition->name.text, name.text);
}

[[noreturn]] void refuse_relation(const Environment& environment, const ast::Name& name) {
  if (names_itself(environment, name)) {
    fail(name.range, fmt::format("\"{}\" reads its own rows", name.text), "write WITH RECURSIVE");
  }
  const Scope& scope = environment.context.scope();
  if (scope.views.contains(lower_case(name.text))) {
    fail(name.range,
         fmt::format("a persistent view cannot read \"{}\", which lasts only for this run",
                     name.text),
         "make that view persistent too, or write it with WITH");
  }
  std::vector<std::string> choices =
      scope.stored_names ? scope.stored_names() : std::vector<std::string>();
  for (const auto& [key, view] : scope.views) choices.push_back(key);
  for (const CommonQuery* common = environment.common; common != nullptr;
       common = common->previous) {
    choices.push_back(common->definition->name.text);
  }
  std::vector<std::string> bare_tables;
  for (const TableProgram& program : environment.context.registry().tables()) {
    if (program.options.empty()) bare_tables.push_back(program.name);
  }
  if (const std::string* near = nearest(name.text, bare_tables)) choices.push_back(*near);
  std::string hint = suggest(name.text, choices);
  if (hint.empty())
    hint = fmt::format("a file is named by its path in single quotes, such as {}",
                       quote_text(name.text + ".csv"));
  fail(name.range, fmt::format("no view or data set is named \"{}\"", name.text), hint);
}

Plan bind_named(const Environment& environment, const ast::Name& name) {
  Context& context = environment.context;
  for (const CommonQuery* common = environment.common; common != nullptr;
       common = common->previous) {
    const ast::NamedQuery& definition = *common->definition;
    if (!same_name(definition.name.text, name.text)) continue;
    Environment earlier = environment;
    earlier.common = common->previous;
    earlier.defining = common;
    return context.draws().use(definition,
                               bind_query(earlier, *definition.query, texts_of(definition.columns),
                                          definition.name.range));
  }
  if (names_itself(environment, name) && environment.defining->recursive) {
    fail(name.range, fmt::format("\"{}\" cannot read its own rows here", name.text),
         "only the last part of its UNION ALL can, once and directly in FROM");
  }
  if (const View* view = context.view(name.text, in_persistent_view(environment)))
    return bind_view(environment, *view, name);
  if (const std::optional<std::string> path = dataset_named(environment, name.text))
    return bind_path(context, *path, name.range);
  if (context.scope().parameters.has(name.text)) {
    return bind_source(environment,
                       {.kind = Syntax::parameter, .range = name.range, .names = {name}});
  }
  if (context.registry().table_named(name.text) != nullptr)
    return bind_table(context, name.text, {}, {}, name.range);
  if (name.quoted && name.text.find('.') != std::string::npos)
    return bind_path(context, name.text, name.range);
  refuse_relation(environment, name);
}

}  // namespace

Plan bind_source(const Environment& environment, const ast::Expr& source) {
  if (source.kind == Syntax::subquery) return bind_query(environment, *source.query);
  if (source.kind == Syntax::call) return bind_table_call(environment, source);
  if (source.kind != Syntax::name) {
    return bind_path(environment.context,
                     bind_constant(environment, source, "a path", Type::text).text(), source.range);
  }
  if (source.names.size() > 1)
    fail(source.range, "a path needs single quotes", "write it like 'folder/file.csv'");
  return bind_named(environment, source.names.front());
}

Plan bind_table(Context& context, std::string_view program, const Options& options,
                std::span<std::pair<std::string, Plan>> inputs, SourceRange range) {
  const TableProgram& table = table_named(context.registry(), {std::string(program), range});
  OptionSet set(table, range);
  for (const auto& [name, value] : options) {
    if (value.is_null()) continue;
    const Option& option = set.claim({name, range});
    if (option.form == Option::table) {
      set.set(option, bind_path(context, value.text(), range));
    } else {
      set.set(option, value, range);
    }
  }
  for (auto& input : inputs) set.set(set.claim({input.first, range}), std::move(input.second));
  return call_table(context, table, set, range);
}

}  // namespace codims::binder
