#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tests/oracle/grammar.hpp"

namespace codims::testing {

struct RandomQuery {
  std::string text;
  bool ordered = false;  // by all its columns, so the order of rows is fixed
};

// Random tables, and random queries on them whose answers SQL fixes. A seed always gives the same.
class Generator {
 public:
  explicit Generator(std::uint64_t seed);

  // Statements that make the tables.
  const std::string& codims_tables() const { return codims_tables_; }
  const std::string& sqlite_tables() const { return sqlite_tables_; }

  RandomQuery next();

 private:
  // The columns are named c0, c1 and so on.
  struct Relation {
    std::string text;
    std::vector<Sort> columns;
    double most_rows = 1;
  };
  struct Term {
    std::string text;
    Sort sort;
  };
  struct Scope {
    std::vector<Term> terms;
    const Scope* grouped = nullptr;  // the rows that aggregates may read
    int nesting = 0;                 // how many levels of subquery may still follow
  };
  struct From {
    std::string text;
    Scope scope;
    double most_rows = 1;
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool chance(std::size_t percent) { return below(100) < percent; }
  template <class List>
  auto pick(const List& list) {
    return list[below(list.size())];
  }
  Sort any_sort();
  std::vector<Sort> any_sorts();

  void add_table(const std::string& rows, std::size_t count);
  void add_small_table();
  void add_large_table();

  std::string literal(Sort sort);
  std::string leaf(Sort sort, const Scope& scope);
  std::string expression(Sort sort, const Scope& scope, int depth);
  std::string expand(std::string_view form, Sort sort, const Scope& scope, int depth);

  Relation relation(int nesting, double row_budget);
  std::string join_condition(const Scope& both, std::size_t first_right, bool outer);
  From from_clause(int nesting, double row_budget);
  std::string group_clause(const Scope& rows, Scope& groups);
  std::string window_call(Sort sort, const Scope& scope);
  Relation select(const std::vector<Sort>& columns, int nesting, double row_budget);
  std::string order_clause(std::size_t columns, bool limited);
  Relation query(const std::vector<Sort>& columns, int nesting, double row_budget);
  Relation subquery(const std::vector<Sort>& columns, int nesting, double row_budget);

  std::mt19937_64 random_;
  std::vector<Relation> tables_;
  std::string codims_tables_;
  std::string sqlite_tables_;
  int aliases_ = 0;
};

}  // namespace codims::testing
