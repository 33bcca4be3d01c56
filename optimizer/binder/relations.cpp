#include "optimizer/binder/relations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <codims/text.hpp>

#include "optimizer/binder/calls.hpp"

namespace codims::binder {
namespace {

constexpr std::array<std::string_view, 3> axis_names = {"x", "y", "z"};

template <class Visit>
void for_each_column(std::span<const Relation> relations, std::string_view qualifier, Visit visit) {
  for (const Relation& relation : relations) {
    if (!qualifier.empty() && !same_name(relation.name, qualifier)) continue;
    for (const PlanColumn& column : relation.columns) {
      const auto& hidden = qualifier.empty() ? relation.merged : relation.shared;
      if (std::find(hidden.begin(), hidden.end(), column.id) == hidden.end())
        visit(relation, column);
    }
  }
}

[[noreturn]] void refuse_ambiguous(std::span<const Candidate> candidates, const ast::Name& name) {
  const std::string& first = candidates[0].relation->name;
  const std::string& second = candidates[1].relation->name;
  const bool can_qualify = !first.empty() && !second.empty() && !same_name(first, second);
  fail(name.range, fmt::format("the column name \"{}\" is ambiguous", name.text),
       can_qualify ? fmt::format("write {0}.{2} or {1}.{2}", first, second, name.text)
       : candidates[0].relation == candidates[1].relation
           ? "its relation has two such columns: rename one with AS"
           : fmt::format("give each relation its own name with AS, and write name.{}", name.text));
}

}  // namespace

std::optional<std::size_t> axis_named(std::string_view name) {
  for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
    if (same_name(name, axis_names[axis])) return axis;
  }
  return std::nullopt;
}

bool Relations::has(std::string_view relation) const {
  return std::any_of(relations_.begin(), relations_.end(), [&](const Relation& candidate) {
    return same_name(candidate.name, relation);
  });
}

std::vector<Candidate> Relations::find(std::string_view relation, std::string_view name) const {
  std::vector<Candidate> named;
  std::vector<Candidate> aliased;
  std::vector<Candidate> components;
  const std::optional<std::size_t> axis =
      axis_named(name.substr(name.empty() ? 0 : name.size() - 1));
  for_each_column(relations_, relation, [&](const Relation& owner, const PlanColumn& column) {
    if (same_name(column.name, name)) {
      named.push_back({&owner, &column});
    } else if (!column.alias.empty() && same_name(column.alias, name)) {
      aliased.push_back({&owner, &column, std::nullopt, true});
    } else if (axis && column.type == Type::vec3) {
      if (same_name(component_name(column.name, *axis), name))
        components.push_back({&owner, &column, axis});
    }
  });
  return !named.empty() ? named : !aliased.empty() ? aliased : components;
}

std::optional<Candidate> Relations::find(ColumnId id) const {
  for (const Relation& relation : relations_) {
    for (const PlanColumn& column : relation.columns) {
      if (column.id == id) return Candidate{&relation, &column};
    }
  }
  return std::nullopt;
}

std::vector<Output> Relations::expand(const ast::Expr& star) const {
  const std::string qualifier = star.names.empty() ? "" : star.names.front().text;
  if (relations_.empty()) fail(star.range, "* needs a relation in FROM");
  if (!qualifier.empty() && !has(qualifier)) {
    fail(star.names.front().range, fmt::format("no relation in FROM is named \"{}\"", qualifier),
         suggest(qualifier, relation_names()));
  }
  std::vector<Output> outputs;
  for_each_column(relations_, qualifier, [&](const Relation& owner, const PlanColumn& column) {
    if (!owner.in_star) return;
    outputs.push_back({Expr::reference(column), column.name, column.alias});
    outputs.back().expression.range = star.range;
  });
  return outputs;
}

std::vector<std::string> Relations::relation_names() const {
  std::vector<std::string> names;
  for (const Relation& relation : relations_) {
    if (!relation.name.empty()) names.push_back(relation.name);
  }
  return names;
}

std::vector<std::string> Relations::column_names(std::string_view relation) const {
  std::vector<std::string> names;
  for_each_column(relations_, relation,
                  [&](const Relation&, const PlanColumn& column) { names.push_back(column.name); });
  return names;
}

Output read_column(Context& context, std::span<const Candidate> candidates, const ast::Name& name) {
  if (candidates.size() > 1) refuse_ambiguous(candidates, name);
  const Candidate& only = candidates.front();
  Output output{Expr::reference(*only.column), only.column->name, only.column->alias};
  output.expression.range = name.range;
  if (only.by_alias) std::swap(output.name, output.alias);
  if (only.axis) return read_component(context, std::move(output), *only.axis);
  return output;
}

Output read_component(Context& context, Output vector, std::size_t axis) {
  const SourceRange range = vector.expression.range;
  return {call_scalar(context, axis_names[axis], list_of(std::move(vector.expression)), range),
          component_name(vector.name, axis)};
}

}  // namespace codims::binder
