#pragma once

#include <codims/program.hpp>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace codims::tracing {

// Finds the columns of a user's table by the names that people and their tools give them. Letter
// case, punctuation and a unit do not matter. Each column is found at most once.
class ColumnFinder {
 public:
  using Names = std::initializer_list<std::string_view>;

  ColumnFinder(const Plan& relation, Planner& planner);

  // The column with the first of the names that one has. Names are only letters and digits.
  const PlanColumn* take(Names names);

  // A VEC3 column named by one of the stems, or three named by a stem and x, y, z or 0, 1, 2.
  std::optional<Expr> take_vector(Names stems);
  std::optional<Expr> take_components(const std::array<std::string, 3>& names);

  std::optional<Expr> take_point();
  std::optional<Expr> take_velocity();
  const PlanColumn* take_time();

  void give_back(const PlanColumn& column) { taken_[&column - relation_.columns.data()] = false; }
  std::vector<const PlanColumn*> rest() const;

  // For a hint.
  std::string list() const;

  Expr as_real(const PlanColumn& column) const;
  Expr as_vector(std::span<const PlanColumn* const> components) const;

 private:
  std::optional<std::size_t> find(std::string_view name) const;
  const PlanColumn* claim(std::size_t position);

  const Plan& relation_;
  Planner& planner_;
  std::vector<std::string> keys_;
  std::vector<std::string> unitless_keys_;
  std::vector<bool> taken_;
};

}  // namespace codims::tracing
