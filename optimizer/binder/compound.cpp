#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "optimizer/binder/calls.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/types.hpp"

// UNION, EXCEPT and INTERSECT, and the UNION ALL of WITH RECURSIVE.
namespace codims::binder {
namespace {

using TermLink = ast::Term::Link;

constexpr std::size_t max_union_terms = 2000;
constexpr std::size_t levels_per_comparison = 8;  // of the plan, for one EXCEPT or INTERSECT

bool compares_rows(const ast::Term& term) {
  return term.link == TermLink::except || term.link == TermLink::intersect;
}

void widen_types(std::vector<Type>& types, const Plan& plan, TermLink link) {
  const char* word = link == TermLink::except      ? "EXCEPT"
                     : link == TermLink::intersect ? "INTERSECT"
                                                   : "UNION";
  if (plan.columns.size() != types.size()) {
    fail(plan.range, fmt::format("the sides of {} differ in their number of columns: the "
                                 "first has {}, and this one has {}",
                                 word, types.size(), plan.columns.size()));
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    types[i] = unify(types[i], plan.columns[i].type,
                     fmt::format("in column {}, the sides of {}", i + 1, word), plan.range);
  }
}

// Groups the rows of both sides together, and keeps a group by the sides that it has rows from.
Plan compare_rows(Context& context, std::vector<Plan> sides, const ast::Term& second) {
  for (std::size_t i = 0; i < sides.size(); ++i) {
    std::vector<Output> outputs = outputs_of(sides[i].columns);
    outputs.push_back({Expr::constant(i), "side"});
    sides[i] = project(context, std::move(sides[i]), std::move(outputs));
  }
  Plan both = union_all(context, std::move(sides));
  std::vector<PlanColumn> keys = both.columns;
  const Expr side = Expr::reference(keys.back());
  keys.pop_back();
  Plan groups =
      over(Plan::Kind::join, aggregate(context, std::move(both), keys,
                                       list_of(call_aggregate({context}, {"min", {side}}),
                                               call_aggregate({context}, {"max", {side}}))));

  const Expr first_side = Expr::reference(groups.columns[keys.size()]);
  const Expr last_side = Expr::reference(groups.columns.back());
  add_condition(groups,
                second.link == TermLink::except
                    ? call_scalar(context, "=", {last_side, Expr::constant(0)}, second.range)
                    : call_scalar(context, "<", {first_side, last_side}, second.range));
  std::vector<Output> outputs = outputs_of(std::span(groups.columns).first(keys.size()));
  return project(context, std::move(groups), std::move(outputs));
}

void check_chain(std::span<const ast::Term> terms) {
  if (terms.size() > max_union_terms) {
    throw Error(ErrorKind::resource,
                fmt::format("a UNION can have at most {} parts", max_union_terms),
                "VALUES takes any number of rows", terms[max_union_terms].range);
  }
  // SQLite goes from left to right, and the standard takes INTERSECT first.
  for (std::size_t i = 2; i < terms.size(); ++i) {
    if (terms[i].link != TermLink::intersect || terms[i - 1].link == TermLink::intersect) continue;
    fail(terms[i].range, "INTERSECT after UNION or EXCEPT can be read in two ways",
         "put parentheses around the part that comes first");
  }
}

Plan bind_chain(const Environment& environment, std::span<const ast::Term> terms) {
  Context& context = environment.context;
  check_chain(terms);
  const auto comparisons =
      static_cast<std::size_t>(std::count_if(terms.begin(), terms.end(), compares_rows));
  const Context::Hold levels =
      context.descend(levels_per_comparison * comparisons, terms.back().range);
  std::vector<Plan> plans;
  std::vector<Type> types;
  std::size_t last_distinct = 0;
  for (const ast::Term& term : terms) {
    if (term.link != TermLink::union_all) last_distinct = plans.size();
    plans.push_back(bind_term(environment, term, {}));
    types.resize(plans.front().columns.size());
    widen_types(types, plans.back(), term.link);
  }

  // The last link other than UNION ALL removes the repeats among all parts before it.
  std::vector<Plan> inputs;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    Plan next = convert_columns(context, std::move(plans[i]), types);
    if (compares_rows(terms[i])) {
      inputs = list_of(compare_rows(
          context, list_of(union_all(context, std::move(inputs)), std::move(next)), terms[i]));
      continue;
    }
    inputs.push_back(std::move(next));
    if (i > 0 && i == last_distinct)
      inputs = list_of(distinct(context, union_all(context, std::move(inputs))));
  }
  return union_all(context, std::move(inputs));
}

const ast::FromItem* find_use(std::span<const ast::FromItem> items, const ast::Name& name) {
  for (const ast::FromItem& item : items) {
    if (const ast::FromItem* inner = find_use(item.group, name)) return inner;
    if (item.source.kind == ast::Expr::Kind::name &&
        same_name(item.source.names.front().text, name.text))
      return &item;
  }
  return nullptr;
}

// The first terms, and then a loop that starts from them and runs the last until it has no rows.
Plan bind_recursion(const Environment& environment, const ast::NamedQuery& definition,
                    const ast::FromItem& use) {
  Context& context = environment.context;
  const ast::Term& step = definition.query->terms.back();
  const auto start_terms =
      std::span(definition.query->terms).first(definition.query->terms.size() - 1);
  if (step.link != TermLink::union_all) {
    fail(step.range, "the part of WITH RECURSIVE that reads its own rows must follow UNION ALL",
         "end the recursion with WHERE, and select DISTINCT from its result");
  }
  // SQLite takes it for the order in which rows recur, and so gives other rows under a LIMIT.
  if (!definition.query->order_by.empty()) {
    fail(definition.query->order_by.front().expression.range,
         "a recursion cannot have an ORDER BY of its own", "sort in the query that reads it");
  }
  Plan start = context.draws().keep(bind_chain(environment, start_terms));
  std::vector<PlanColumn> columns = start.columns;
  rename(columns, texts_of(definition.columns), definition.name.range);
  std::vector<Type> types = types_of(start.schema());

  const ast::Procedure unnamed{};
  Loop loop{unnamed, use, context.copy(start)};
  Environment inside = environment;
  inside.loop = &loop;
  Plan body;
  for (std::vector<Type> bound_with; bound_with != types;) {
    bound_with = types;
    loop.state = {context.new_column({"", Type::integer})};
    for (std::size_t i = 0; i < types.size(); ++i)
      loop.state.push_back(context.new_column({columns[i].name, types[i], columns[i].alias}));
    body = bind_term(inside, step, {});
    widen_types(types, body, step.link);
  }

  Plan rounds{.kind = Plan::Kind::loop, .first = 1, .count = INT64_MAX - 1, .range = step.range};
  rounds.inputs = list_of(convert_columns(context, std::move(*loop.start), types),
                          convert_columns(context, std::move(body), types));
  for (const PlanColumn& column : loop.state) rounds.columns.push_back(context.new_column(column));
  for (const PlanColumn& column : rounds.inputs[1].columns)
    rounds.expressions.push_back(Expr::reference(column));
  std::vector<Output> outputs = outputs_of(std::span(rounds.columns).subspan(1));
  return union_all(context, list_of(convert_columns(context, std::move(start), types),
                                    project(context, std::move(rounds), std::move(outputs))));
}

// A key of ORDER BY may be written as any of the parts selects it.
std::optional<std::size_t> position_selected(const ast::Query& query, const ast::Expr& key,
                                             std::size_t width) {
  if (key.kind == ast::Expr::Kind::literal || !query.script) return std::nullopt;
  const std::string_view text =
      std::string_view(*query.script).substr(key.range.begin, key.range.end - key.range.begin);
  for (const ast::Term& term : query.terms) {
    const auto* select = std::get_if<ast::Select>(&term.form);
    if (select == nullptr || select->items.size() != width) continue;
    for (std::size_t i = 0; i < width; ++i) {
      if (same_name(select->items[i].alias.text, text) || select->items[i].text == text)
        return i + 1;
    }
  }
  return std::nullopt;
}

}  // namespace

Plan bind_compound(const Environment& environment, const ast::Query& query) {
  const CommonQuery* defining = environment.defining;
  const ast::NamedQuery* definition =
      defining != nullptr && defining->recursive ? defining->definition : nullptr;
  const auto* last = std::get_if<ast::Select>(&query.terms.back().form);
  const bool may_recur =
      definition != nullptr && definition->query.get() == &query && last != nullptr;
  const ast::FromItem* use = may_recur ? find_use(last->from, definition->name) : nullptr;
  Plan plan = use != nullptr ? bind_recursion(environment, *definition, *use)
                             : bind_chain(environment, query.terms);

  std::vector<ast::OrderItem> order = query.order_by;
  for (ast::OrderItem& item : order) {
    const ast::Expr& key = item.expression;
    if (key.kind == ast::Expr::Kind::name && key.names.size() == 1 &&
        plan.find_column(key.names.front().text) != nullptr)
      continue;
    if (const auto position = position_selected(query, key, plan.columns.size()))
      item.expression = {.range = key.range, .value = *position};
  }
  return bind_order(environment, std::move(plan), order);
}

}  // namespace codims::binder
