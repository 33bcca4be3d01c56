#include <fmt/core.h>

#include <algorithm>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/subqueries.hpp"
#include "optimizer/binder/types.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims::binder {
namespace {

using Syntax = ast::Expr::Kind;
using Join = ast::FromItem::Join;

constexpr std::size_t max_relations = 64;

// Without AS, a file is known by its name without folder or extension.
std::string relation_name(const ast::FromItem& item) {
  const ast::Expr& source = item.source;
  if (!item.alias.text.empty()) return item.alias.text;
  if (source.kind == Syntax::subquery) return {};
  if (source.kind != Syntax::literal) return source.names.front().text;
  const std::string file = source.value.text().substr(source.value.text().rfind('/') + 1);
  return file.substr(0, file.find('.'));
}

// A join of one input without conditions is that input.
Plan unwrap(Plan join) {
  if (join.inputs.size() > 1 || !join.expressions.empty()) return join;
  return std::move(join.inputs.front());
}

Plan bind_item(const Environment& environment, const ast::FromItem& item, Relations& relations) {
  if (!item.group.empty()) return bind_from(environment, item.group, relations);
  const Loop* loop = environment.loop;
  const bool is_state = loop != nullptr && &loop->replaced == &item;
  Plan plan = is_state ? bind_loop_input(environment) : bind_source(environment, item.source);

  Relation relation{relation_name(item),
                    {plan.columns.begin() + (is_state ? 1 : 0), plan.columns.end()}};
  rename(relation.columns, texts_of(item.column_aliases), item.alias.range);
  relations.add(std::move(relation));
  if (is_state) relations.add({loop->syntax.name.text, {plan.columns.front()}, {}, false});
  return over(Plan::Kind::join, std::move(plan));
}

std::vector<Expr> bind_using(Context& context, std::span<const ast::Name> names,
                             const Relations& left, const Relations& right) {
  std::vector<Expr> equalities;
  for (const ast::Name& name : names) {
    const auto find = [&](const Relations& side, std::string_view which) {
      std::vector<Candidate> found = side.find({}, name.text);
      if (found.empty()) {
        fail(name.range,
             fmt::format("the {} side of the join has no column named \"{}\"", which, name.text),
             suggest(name.text, side.column_names()));
      }
      return found;
    };
    Expr first = read_column(context, find(left, "left"), name).expression;
    Expr second = read_column(context, find(right, "right"), name).expression;
    equalities.push_back(
        call_scalar(context, "=", list_of(std::move(first), std::move(second)), name.range));
  }
  return equalities;
}

void merge_using(Relations& right, std::span<const ast::Name> names) {
  for (const ast::Name& name : names) {
    for (const Candidate& found : right.find({}, name.text)) {
      if (!found.axis)
        right.all()[static_cast<std::size_t>(found.relation - right.all().data())].merged.push_back(
            found.column->id);
    }
  }
}

std::vector<ast::Name> common_names(const Relations& left, const Relations& right,
                                    SourceRange range) {
  std::vector<ast::Name> names;
  for (std::string& name : left.column_names()) {
    const std::vector<Candidate> found = right.find({}, name);
    if (!name.empty() && !found.empty() && !found.front().axis && !found.front().by_alias)
      names.push_back({std::move(name), range});
  }
  return names;
}

void swap_sides(Plan& left_join) {
  std::swap(left_join.inputs[0], left_join.inputs[1]);
  inherit_columns(left_join);
}

// Only full_join puts a left join right under a union.
bool holds_full_join(const Plan& plan) {
  return (plan.kind == Plan::Kind::union_all && plan.inputs[0].kind == Plan::Kind::left_join) ||
         std::any_of(plan.inputs.begin(), plan.inputs.end(), holds_full_join);
}

// The left join, and then the rows of its second input that have no partner. The two branches
// never meet in one node, so they can have the same column ids.
Plan full_join(Context& context, Plan left_join, Relations& relations) {
  for (const Expr& condition : left_join.expressions)
    require_repeatable(condition, context.registry());
  for (Plan& side : left_join.inputs) {
    // Otherwise each link of a chain would double the work of those before it.
    const bool is_costly = holds_full_join(side);
    side = context.draws().keep(std::move(side), is_costly);
  }
  Plan reversed = context.copy(left_join);
  std::vector<Output> marked = outputs_of(reversed.inputs[0].columns);
  marked.push_back({Expr::constant(true), "partner"});
  reversed.inputs[0] = project(context, std::move(reversed.inputs[0]), std::move(marked));
  swap_sides(reversed);
  Plan lone = over(Plan::Kind::join, std::move(reversed));
  add_condition(
      lone, call_scalar(context, "is null", {Expr::reference(lone.columns.back())}, lone.range));
  lone = project(context, std::move(lone), outputs_of(left_join.columns));

  Plan both = union_all(context, list_of(std::move(left_join), std::move(lone)));
  std::map<ColumnId, ColumnId> new_ids;
  for (std::size_t i = 0; i < both.columns.size(); ++i)
    new_ids[both.inputs[0].columns[i].id] = both.columns[i].id;
  for (Relation& relation : relations.all()) {
    for (PlanColumn& column : relation.columns) column.id = new_ids.at(column.id);
    for (ColumnId& id : relation.merged) id = new_ids.at(id);
    for (ColumnId& id : relation.shared) id = new_ids.at(id);
  }
  return both;
}

// Where a column of USING stands among the relations.
struct Place {
  std::size_t relation;
  std::size_t column;
};

Place place_of(const Relations& relations, const ast::Name& name, std::size_t relations_before) {
  const Candidate found = relations.find({}, name.text).front();
  if (found.axis)
    fail(name.range, "the USING of a RIGHT or FULL JOIN cannot name a component", "use ON");
  return {relations_before + static_cast<std::size_t>(found.relation - relations.all().data()),
          static_cast<std::size_t>(found.column - found.relation->columns.data())};
}

// Where the left side may be missing, the bare name of a USING column means whichever is there.
Plan share_columns(Context& context, Plan join, Relations& relations,
                   std::vector<std::pair<Place, Place>> pairs) {
  if (pairs.empty()) return join;
  // From the back, so that adding a column moves none that is still to come.
  std::sort(pairs.begin(), pairs.end(),
            [](const auto& a, const auto& b) { return a.first.column > b.first.column; });
  std::vector<Output> outputs = outputs_of(join.columns);
  for (const auto& [left, right] : pairs) {
    const PlanColumn& first = relations.all()[left.relation].columns[left.column];
    const PlanColumn& second = relations.all()[right.relation].columns[right.column];
    const Type type = unify(first.type, second.type, "the two sides of USING", join.range);
    outputs.push_back({{.kind = Expr::Kind::coalesce,
                        .type = type,
                        .arguments = {convert(Expr::reference(first), type),
                                      convert(Expr::reference(second), type)}},
                       first.name,
                       first.alias});
  }
  Plan shared = project(context, std::move(join), std::move(outputs));
  auto added = shared.columns.end() - std::ssize(pairs);
  for (const auto& [left, right] : pairs) {
    Relation& relation = relations.all()[left.relation];
    relation.merged.push_back(relation.columns[left.column].id);
    relation.shared.push_back(added->id);
    relation.columns.insert(relation.columns.begin() + static_cast<std::ptrdiff_t>(left.column),
                            *added++);
  }
  return shared;
}

void add_item(const Environment& environment, const ast::FromItem& item, Plan& join,
              Relations& relations) {
  Relations added(relations.outer());
  Plan right = bind_item(environment, item, added);
  Context& context = environment.context;
  const std::vector<ast::Name> names =
      item.natural ? common_names(relations, added, right.range) : item.using_columns;
  std::vector<std::pair<Place, Place>> shared;
  std::vector<Expr> conditions = bind_using(context, names, relations, added);
  for (const ast::Name& name : names) {
    if (item.join == Join::right || item.join == Join::full)
      shared.emplace_back(place_of(relations, name, 0),
                          place_of(added, name, relations.all().size()));
  }
  merge_using(added, names);
  for (Relation& relation : added.all()) relations.add(std::move(relation));
  if (relations.all().size() > max_relations) {
    throw Error(ErrorKind::resource,
                fmt::format("FROM can join at most {} relations", max_relations), {}, right.range);
  }

  if (item.join != Join::inner) {
    join = over(Plan::Kind::left_join, unwrap(std::move(join)));
    join.inputs.push_back(unwrap(std::move(right)));
  } else {
    for (Plan& input : right.inputs) join.inputs.push_back(std::move(input));
    for (Expr& condition : right.expressions) conditions.push_back(std::move(condition));
  }
  inherit_columns(join);

  Subqueries subqueries(context);
  if (item.on)
    conditions.push_back(
        ExpressionBinder(environment, {"ON", &relations, &join, &subqueries}).bind(*item.on));
  for (Expr& condition : conditions) add_condition(join, std::move(condition));
  if (item.join == Join::inner) return subqueries.attach_to_join(join);

  subqueries.attach_to_left_join(join);
  if (item.join == Join::right) swap_sides(join);
  if (item.join == Join::full) join = full_join(context, std::move(join), relations);
  join =
      over(Plan::Kind::join, share_columns(context, std::move(join), relations, std::move(shared)));
}

}  // namespace

Plan bind_from(const Environment& environment, std::span<const ast::FromItem> items,
               Relations& relations) {
  if (items.empty()) return over(Plan::Kind::join, {.kind = Plan::Kind::values, .count = 1});
  Plan join = bind_item(environment, items.front(), relations);
  for (const ast::FromItem& item : items.subspan(1)) add_item(environment, item, join, relations);
  return join;
}

}  // namespace codims::binder
