#pragma once

#include <codims/program.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "optimizer/binder/scope.hpp"
#include "parser/ast.hpp"

namespace codims {

namespace binder {
class Context;
}

// Turns the parts of one statement into plans and values, with all names and types settled.
//
// Each SELECT becomes [limit] [sort] project [join] [aggregate] join. The lower join holds every
// relation in FROM and every condition of WHERE and ON, split at AND; the upper one is HAVING.
// DISTINCT is an aggregate above the project, and one more project drops columns that only ORDER
// BY reads. A column that is passed on unchanged keeps its id, and no node holds an id twice.
class Binder final : public Planner {
 public:
  Binder(Runtime& runtime, Scope& scope);
  ~Binder() override;

  Plan bind(const ast::Query& query);

  // Throws unless the view could be used as it stands. Errors point into the statement.
  void check(const ast::CreateView& statement);

  // The value of an expression that reads no column.
  Value constant(const ast::Expr& expression);

  // The same for the path of COPY, LOAD or CREATE DATASET, which must be text.
  std::string path(const ast::Expr& expression);

  // The value that SET gives a registered setting, in that setting's type.
  Value setting_value(const ast::Set& statement);

  // Checks `name => value` arguments against the options that the program declares.
  Options bind_options(const Program& program, std::span<const ast::Expr> options,
                       SourceRange call = {});

  Runtime& runtime() override;
  PlanColumn new_column(Field field) override;
  Value parameter(std::string_view name) override;
  Value setting(std::string_view name) const override;
  Plan bind_table(std::string_view program, Options options,
                  std::vector<std::pair<std::string, Plan>> inputs = {}) override;
  Expr bind_scalar(std::string_view program, std::vector<Expr> arguments) override;
  Expr convert(Expr expression, const Type& type) override;

 private:
  std::unique_ptr<binder::Context> context_;
};

}  // namespace codims
