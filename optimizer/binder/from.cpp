#include <fmt/core.h>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/subqueries.hpp"

namespace codims::binder {
namespace {

using Syntax = ast::Expr::Kind;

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
                             const Relations& left, Relations& right) {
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
    for (Relation& relation : right.all()) {
      if (second.is_column()) relation.merged.push_back(second.column);
    }
    equalities.push_back(
        call_scalar(context, "=", list_of(std::move(first), std::move(second)), name.range));
  }
  return equalities;
}

void add_item(const Environment& environment, const ast::FromItem& item, Plan& join,
              Relations& relations) {
  Relations added(relations.outer());
  Plan right = bind_item(environment, item, added);
  std::vector<Expr> conditions =
      bind_using(environment.context, item.using_columns, relations, added);
  for (Relation& relation : added.all()) relations.add(std::move(relation));
  if (relations.all().size() > max_relations) {
    throw Error(ErrorKind::resource,
                fmt::format("FROM can join at most {} relations", max_relations), {}, right.range);
  }

  const bool is_left = item.join == ast::FromItem::Join::left;
  if (is_left) {
    join = over(Plan::Kind::left_join, unwrap(std::move(join)));
    join.inputs.push_back(unwrap(std::move(right)));
  } else {
    for (Plan& input : right.inputs) join.inputs.push_back(std::move(input));
    for (Expr& condition : right.expressions) conditions.push_back(std::move(condition));
  }
  gather_columns(join);

  Subqueries subqueries(environment.context);
  if (item.on)
    conditions.push_back(
        ExpressionBinder(environment, {"ON", &relations, &join, &subqueries}).bind(*item.on));
  for (Expr& condition : conditions) add_condition(join, std::move(condition));
  if (is_left) {
    subqueries.attach_to_left_join(join);
    join = over(Plan::Kind::join, std::move(join));
  } else {
    subqueries.attach_to_join(join);
  }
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
