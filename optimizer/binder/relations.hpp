#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "optimizer/binder/nodes.hpp"

namespace codims::binder {

// A relation in FROM, as names see it.
struct Relation {
  std::string name;  // empty if it has none
  std::vector<PlanColumn> columns;
  std::vector<ColumnId> merged = {};  // by USING into an earlier column, which bare names now mean
  bool in_star = true;
  std::vector<ColumnId> shared =
      {};  // stand for both sides of a USING, so only bare names mean them
};

// A column, or one component of it, that a name may mean.
struct Candidate {
  const Relation* relation;
  const PlanColumn* column;
  std::optional<std::size_t> axis = {};
  bool by_alias = false;
};

std::optional<std::size_t> axis_named(std::string_view name);

// The relations whose columns an expression may read.
class Relations {
 public:
  explicit Relations(const Relations* outer = nullptr) : outer_(outer) {}

  void add(Relation relation) { relations_.push_back(std::move(relation)); }
  std::span<Relation> all() { return relations_; }
  std::span<const Relation> all() const { return relations_; }
  const Relations* outer() const { return outer_; }

  bool has(std::string_view relation) const;

  // Real names hide second names, which hide components. `relation` may be empty.
  std::vector<Candidate> find(std::string_view relation, std::string_view name) const;
  std::optional<Candidate> find(ColumnId id) const;

  // What `*` or `t.*` stands for.
  std::vector<Output> expand(const ast::Expr& star) const;

  std::vector<std::string> relation_names() const;
  std::vector<std::string> column_names(std::string_view relation = {}) const;

 private:
  std::vector<Relation> relations_;
  const Relations* outer_;
};

// Reads the only candidate, or throws if there are several.
Output read_column(Context& context, std::span<const Candidate> candidates, const ast::Name& name);

// Reads one component of a VEC3.
Output read_component(Context& context, Output vector, std::size_t axis);

}  // namespace codims::binder
