#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/types.hpp"

namespace codims::binder {
namespace {

const ast::FromItem* first_relation(const ast::Query& query) {
  const auto& form = query.terms.front().form;
  if (const auto* inner = std::get_if<ast::QueryPtr>(&form)) return first_relation(**inner);
  const auto* select = std::get_if<ast::Select>(&form);
  if (select == nullptr || select->from.empty()) return nullptr;
  const ast::FromItem* item = &select->from.front();
  while (!item->group.empty()) item = &item->group.front();
  return item;
}

void add_columns_read(const Plan& plan, std::set<ColumnId>& read) {
  for (const Expr& expression : plan.expressions) {
    for (const ColumnId id : expression.columns_read()) read.insert(id);
  }
  for (const Plan& input : plan.inputs) add_columns_read(input, read);
}

// What a round returns under the name of a column. A vector may come back as its components.
std::optional<Expr> returned_as(Context& context, const Relations& returned, const Field& field,
                                SourceRange range) {
  for (const std::string& name : {field.name, field.alias}) {
    const std::vector<Candidate> found =
        name.empty() ? std::vector<Candidate>() : returned.find({}, name);
    if (found.size() > 1) {
      fail(range, fmt::format("the procedure's body returns two columns named \"{}\"", name),
           "rename the one that the next round is not to read");
    }
    if (!found.empty()) return read_column(context, found, {name, range}).expression;
  }
  if (field.type != Type::vec3) return std::nullopt;
  std::vector<Expr> components;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::optional<Expr> component =
        returned_as(context, returned, {component_name(field.name, axis), Type::real}, range);
    if (!component) return std::nullopt;
    components.push_back(std::move(*component));
  }
  return call_scalar(context, "vec3", std::move(components), range);
}

// The values of the next round's state. Returns nothing after widening the type of a column, since
// the body must then be bound again.
std::optional<std::vector<Expr>> bind_feedback(Context& context, Loop& loop, const Plan& body) {
  const SourceRange range = loop.syntax.body->range;
  std::set<ColumnId> read;
  add_columns_read(body, read);
  Relations returned;
  returned.add({{}, body.columns});

  std::vector<Expr> feedback;
  bool widened = false;
  for (PlanColumn& column : std::span(loop.state).subspan(1)) {
    Expr value = Expr::constant({});
    if (read.contains(column.id)) {
      std::optional<Expr> found = returned_as(context, returned, column, range);
      if (!found) {
        fail(range,
             fmt::format(
                 "the procedure's body reads \"{}\", but does not return it for the next round",
                 column.name),
             fmt::format("select {0}, or give its new value the name with AS {0}", column.name));
      }
      const Type type =
          unify(column.type, found->type,
                fmt::format("the first and the next value of \"{}\"", column.name), range);
      widened |= type != column.type;
      column.type = type;
      value = std::move(*found);
    }
    feedback.push_back(convert(std::move(value), column.type));
  }
  if (widened) return std::nullopt;
  return feedback;
}

void bind_rounds(const Environment& environment, const ast::Procedure& procedure, Plan& node) {
  node.first =
      bind_constant(environment, procedure.first, "the start of FOR", Type::integer).integer();
  const std::int64_t last =
      bind_constant(environment, procedure.last, "the end of FOR", Type::integer).integer();
  if (last < node.first) return;
  if (__builtin_sub_overflow(last, node.first, &node.count) ||
      __builtin_add_overflow(node.count, 1, &node.count)) {
    fail(procedure.last.range, "the procedure has more rounds than an INTEGER can count");
  }
}

}  // namespace

Plan bind_loop_input(const Environment& environment) {
  Loop& loop = *environment.loop;
  if (!loop.start) {
    loop.start = bind_source(environment, loop.replaced.source);
    loop.state.push_back(
        environment.context.new_column({loop.syntax.variable.text, Type::integer}));
    for (const PlanColumn& column : loop.start->columns)
      loop.state.push_back(environment.context.new_column(column));
    rename(std::span(loop.state).subspan(1), texts_of(loop.replaced.column_aliases),
           loop.replaced.alias.range);
  }
  return {
      .kind = Plan::Kind::loop_input, .columns = loop.state, .range = loop.replaced.source.range};
}

Plan bind_procedure(const Environment& environment, const ast::Procedure& procedure,
                    SourceRange range) {
  Context& context = environment.context;
  const ast::FromItem* replaced = first_relation(*procedure.body);
  if (replaced == nullptr) {
    fail(procedure.body->range, "a procedure's body must be a SELECT with FROM",
         "each round's rows replace the first relation in FROM, such as (SELECT 1 AS n)");
  }
  Plan node{.kind = Plan::Kind::loop, .range = range};
  bind_rounds(environment, procedure, node);

  Loop loop{procedure, *replaced};
  Environment inside = environment;
  inside.loop = &loop;
  Plan body;
  std::optional<std::vector<Expr>> feedback;
  while (!feedback) {
    body = bind_query(inside, *procedure.body);
    feedback = bind_feedback(context, loop, body);
  }
  node.expressions = std::move(*feedback);

  const PlanColumn& round = loop.state.front();
  node.columns.push_back(context.new_column(round));
  std::vector<PlanColumn> shown = node.columns;
  for (const PlanColumn& column : body.columns) {
    node.columns.push_back(context.new_column(column));
    // The result has the loop's variable already.
    if (column.id != round.id || !same_name(column.name, round.name))
      shown.push_back(node.columns.back());
  }
  const std::vector<Type> types = types_of({loop.state.begin() + 1, loop.state.end()});
  node.inputs = list_of(convert_columns(context, std::move(*loop.start), types), std::move(body));
  if (shown.size() == node.columns.size()) return node;
  return project(context, std::move(node), outputs_of(shown));
}

}  // namespace codims::binder
