#pragma once

#include <codims/registry.hpp>
#include <cstddef>
#include <map>
#include <set>
#include <string>

#include "optimizer/binder/draws.hpp"
#include "optimizer/binder/scope.hpp"

namespace codims::binder {

[[noreturn]] void fail(SourceRange range, const std::string& message, std::string hint = {});

// The state of binding one statement.
class Context {
 public:
  // Counts toward a limit for as long as it lives.
  class [[nodiscard]] Hold {
   public:
    Hold(std::size_t& counter, std::size_t amount) : counter_(counter), amount_(amount) {
      counter_ += amount_;
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { counter_ -= amount_; }

   private:
    std::size_t& counter_;
    std::size_t amount_;
  };

  Context(Planner& planner, Runtime& runtime, Scope& scope)
      : planner_(planner), runtime_(runtime), scope_(scope), draws_(runtime.registry()) {}

  Planner& planner() const { return planner_; }
  Runtime& runtime() const { return runtime_; }
  Scope& scope() const { return scope_; }
  Draws& draws() { return draws_; }
  const Registry& registry() const { return runtime_.registry(); }

  PlanColumn new_column(Field field) { return {std::move(field), ++last_column_}; }

  // Null, or nothing, if the name is unknown.
  const View* view(std::string_view name, bool persistent_only);
  std::optional<std::string> dataset_path(std::string_view name) const;

  // Later stages walk plans and expressions by recursion, so their depth has a limit.
  Hold descend(std::size_t levels, SourceRange range);

  // A plan may be far larger than its text, as views are bound at each use and some operators
  // repeat an operand. Whatever is bound for a second time is paid for from one budget.
  Hold visit(const void* syntax);
  void spend(std::size_t nodes, SourceRange range);
  Expr copy(const Expr& expression);
  Plan copy(const Plan& plan);
  void reset_budget();

 private:
  Planner& planner_;
  Runtime& runtime_;
  Scope& scope_;
  Draws draws_;
  std::map<std::string, View> stored_views_;
  std::set<const void*> visited_;
  ColumnId last_column_ = 0;
  std::size_t depth_ = 0;
  std::size_t repeating_ = 0;
  std::size_t spent_ = 0;
};

class Relations;
struct Correlation;
struct Loop;

// A query of WITH. It sees only those before it.
struct CommonQuery {
  const ast::NamedQuery* definition;
  const CommonQuery* previous;
  bool recursive;  // then it sees itself too
};

// A view that is being bound.
struct OpenView {
  std::string_view name;
  const OpenView* user;
  bool persistent;
};

// What surrounds the part of a statement that is being bound.
struct Environment {
  Context& context;
  const CommonQuery* common = nullptr;
  const OpenView* view = nullptr;
  const Relations* outer = nullptr;  // of the SELECT that holds this subquery
  Loop* loop = nullptr;
  const CommonQuery* defining = nullptr;  // the query of WITH that is being bound
  Correlation* correlation = nullptr;
};

}  // namespace codims::binder
