#include "tests/oracle/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace codims::testing {
namespace {

constexpr std::array exact_sorts = {Sort::integer, Sort::integer, Sort::real, Sort::text,
                                    Sort::boolean};
constexpr std::size_t most_small_rows = 12;
constexpr std::size_t large_rows = 9000;  // more than two batches

template <class Make>
std::string list_of(std::size_t count, const Make& make) {
  std::string list;
  for (std::size_t i = 0; i < count; ++i) list += (i > 0 ? ", " : "") + make(i);
  return list;
}

std::string column_name(std::size_t column) { return fmt::format("c{}", column); }

std::string typed_null(Sort sort) {
  return fmt::format("CAST(NULL AS {})", sort == Sort::integer   ? "INTEGER"
                                         : sort == Sort::text    ? "TEXT"
                                         : sort == Sort::boolean ? "BOOLEAN"
                                                                 : "REAL");
}

}  // namespace

Generator::Generator(std::uint64_t seed) : random_(seed) {
  for (int i = 0; i < 4; ++i) add_small_table();
  add_large_table();
}

Sort Generator::any_sort() { return pick(exact_sorts); }

std::vector<Sort> Generator::any_sorts() {
  std::vector<Sort> sorts(1 + below(3));
  for (Sort& sort : sorts) sort = any_sort();
  return sorts;
}

void Generator::add_table(const std::string& rows, std::size_t count) {
  const std::string name = fmt::format("t{}", tables_.size());
  const std::string names = list_of(exact_sorts.size(), column_name);
  codims_tables_ += fmt::format("CREATE VIEW {} ({}) AS {};\n", name, names, rows);
  sqlite_tables_ +=
      fmt::format("CREATE TABLE {0} ({1}); INSERT INTO {0} {2};\n", name, names, rows);
  tables_.push_back({name,
                     {exact_sorts.begin(), exact_sorts.end()},
                     static_cast<double>(std::max<std::size_t>(count, 1))});
}

void Generator::add_small_table() {
  const auto cell = [&](std::size_t column) { return literal(exact_sorts[column]); };
  const auto row = [&](std::size_t) { return "(" + list_of(exact_sorts.size(), cell) + ")"; };
  const std::size_t count = below(most_small_rows + 1);
  add_table(count > 0 ? "VALUES " + list_of(count, row)
                      : "SELECT " + list_of(exact_sorts.size(), cell) + " WHERE 1 = 0",
            count);
}

void Generator::add_large_table() {
  codims_tables_ += fmt::format("CREATE VIEW numbers AS SELECT i FROM range({});\n", large_rows);
  sqlite_tables_ += fmt::format(
      "CREATE VIEW numbers AS WITH RECURSIVE n (i) AS "
      "(SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {}) SELECT i FROM n;\n",
      large_rows);
  add_table(fmt::format("SELECT i * 7 % {}, nullif(i % 11, 4) - 3, (i % 37) / 4.0, "
                        "substr('abAb%é', 1 + i % 5, i % 4), nullif(i % 3, 2) = 0 FROM numbers",
                        2 + below(5000)),
            large_rows);
}

std::string Generator::literal(Sort sort) {
  return chance(15) ? typed_null(sort) : std::string(pick(literals(sort)));
}

std::string Generator::leaf(Sort sort, const Scope& scope) {
  if (scope.grouped != nullptr && chance(55)) {
    return expand(pick(aggregates(sort)), sort, *scope.grouped, static_cast<int>(below(2)));
  }
  std::vector<std::string> terms;
  for (const Term& term : scope.terms) {
    if (term.sort == sort) terms.push_back(term.text);
  }
  return terms.empty() || chance(20) ? literal(sort) : pick(terms);
}

std::string Generator::expression(Sort sort, const Scope& scope, int depth) {
  if (depth <= 0 || chance(25)) return leaf(sort, scope);
  const bool generic = sort != Sort::approximate && chance(sort == Sort::boolean ? 8 : 22);
  return expand(pick(generic ? operations_on_any_sort() : operations(sort)), sort, scope,
                depth - 1);
}

std::string Generator::expand(std::string_view form, Sort sort, const Scope& scope, int depth) {
  const Sort shared = any_sort();
  std::string text;
  for (std::size_t i = 0; i < form.size(); ++i) {
    if (form[i] != '$') {
      text += form[i];
      continue;
    }
    switch (form[++i]) {
      case '=': text += expression(sort, scope, depth); break;
      case 'x': text += expression(shared, scope, depth); break;
      case 'k': text += literal(shared); break;
      case 'l': text += leaf(shared, {scope.terms}); break;
      case 'c': text += pick(comparisons()); break;
      case 'p': text += pick(patterns()); break;
      case 'q':
        text += scope.nesting > 0 ? subquery({shared}, scope.nesting - 1, 200).text
                                  : "SELECT " + literal(shared) + " AS c0";
        break;
      default: text += expression(static_cast<Sort>(form[i]), scope, depth);
    }
  }
  return text;
}

Generator::Relation Generator::relation(int nesting, double row_budget) {
  if (nesting > 0 && chance(25)) {
    Relation inner = subquery(any_sorts(), nesting - 1, row_budget);
    inner.text = "(" + inner.text + ")";
    return inner;
  }
  for (;;) {
    Relation table = pick(tables_);
    if (table.most_rows <= std::max<double>(row_budget, most_small_rows)) return table;
  }
}

std::string Generator::join_condition(const Scope& both, std::size_t first_right, bool outer) {
  const auto middle = both.terms.begin() + static_cast<std::ptrdiff_t>(first_right);
  const Scope left{{both.terms.begin(), middle}, nullptr, both.nesting};
  const Scope right{{middle, both.terms.end()}, nullptr, both.nesting};
  std::string condition;
  do {
    if (!condition.empty()) condition += " AND ";
    if (chance(30)) {
      // In an outer join, CoDIMS refuses an IN (query) whose value reads both sides.
      std::string term = expression(Sort::boolean, both, 2);
      if (outer && (term.find("IN (SELECT") != std::string::npos ||
                    term.find("IN (WITH") != std::string::npos)) {
        term = expression(Sort::boolean, chance(50) ? left : right, 2);
      }
      condition += term;
      continue;
    }
    const Sort sort = pick(right.terms).sort;
    condition += expression(sort == Sort::real && chance(30) ? Sort::integer : sort, left,
                            chance(25) ? 1 : 0);
    condition += " = ";
    condition += expression(sort, right, chance(25) ? 1 : 0);
  } while (chance(25));
  return condition;
}

Generator::From Generator::from_clause(int nesting, double row_budget) {
  From from{.scope = {.nesting = nesting}};
  // A comma binds more loosely than JOIN in standard SQL but not in SQLite, so they do not mix.
  const bool commas = chance(20);
  std::string conditions;
  for (int count = 0; count == 0 || (count < 4 && from.most_rows < row_budget && chance(45));
       ++count) {
    const Relation next = relation(nesting, row_budget / from.most_rows);
    const std::string alias = fmt::format("r{}", aliases_++);
    const std::size_t first_right = from.scope.terms.size();
    for (std::size_t i = 0; i < next.columns.size(); ++i) {
      from.scope.terms.push_back({alias + "." + column_name(i), next.columns[i]});
    }
    from.most_rows *= next.most_rows;
    const bool outer = !commas && chance(45);
    constexpr std::array outer_joins = {" LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN ",
                                        " FULL JOIN "};
    // SQLite 3.40 applies a false ON before a RIGHT or FULL JOIN to the whole query.
    const char* outer_join = count == 1 ? pick(outer_joins) : " LEFT JOIN ";
    if (count > 0) from.text += commas ? ", " : outer ? outer_join : " JOIN ";
    from.text += next.text + " AS " + alias;
    if (count == 0) continue;
    const std::string condition = join_condition(from.scope, first_right, outer);
    (commas ? conditions : from.text) += (commas ? " AND " : " ON ") + condition;
  }
  if (chance(55)) conditions += " AND " + expression(Sort::boolean, from.scope, 2);
  if (chance(10)) conditions += " AND " + expression(Sort::boolean, from.scope, 3);
  if (!conditions.empty()) from.text += " WHERE" + conditions.substr(4);
  return from;
}

std::string Generator::group_clause(const Scope& rows, Scope& groups) {
  groups = {.grouped = &rows, .nesting = rows.nesting};
  std::string keys = list_of(below(3), [&](std::size_t) {
    Term key = pick(rows.terms);
    if (chance(30)) key.text = "coalesce(" + key.text + ", " + leaf(key.sort, rows) + ")";
    if (key.sort == Sort::integer && chance(30)) key.text = "(" + key.text + " % 3)";
    groups.terms.push_back(key);
    return key.text;
  });
  if (keys.empty()) return keys;
  return " GROUP BY " + keys +
         (chance(35) ? " HAVING " + expression(Sort::boolean, groups, 2) : "");
}

// Ordered by all that the rows hold, so that it does not matter which of two ties comes first.
std::string Generator::window_call(Sort sort, const Scope& scope) {
  const Scope plain{scope.terms};
  const bool generic = sort != Sort::approximate && chance(40);
  std::string text = expand(pick(window_functions(generic ? Sort::text : sort)), sort, plain, 1);
  text += " OVER (" + (chance(60) ? "PARTITION BY " + pick(scope.terms).text + " " : "");
  text += "ORDER BY " + pick(scope.terms).text + (chance(30) ? " DESC" : "");
  for (const Term& term : scope.terms) text += ", " + term.text;
  return text + " " + std::string(pick(frames())) + ")";
}

Generator::Relation Generator::select(const std::vector<Sort>& columns, int nesting,
                                      double row_budget) {
  const From from = from_clause(nesting, row_budget);
  Scope scope = from.scope;
  const std::string grouping = chance(35) ? group_clause(from.scope, scope) : "";
  const bool one_group = scope.grouped != nullptr && grouping.empty();
  const std::string items = list_of(columns.size(), [&](std::size_t i) {
    const Sort sort = columns[i];
    if (i + 1 == columns.size() && !one_group && chance(15))
      return window_call(sort, scope) + " AS " + column_name(i);
    // SQLite drops an aggregate under `AND FALSE`, so one stands alone to make the single group.
    const std::string item =
        one_group && i == 0
            ? expand(pick(aggregates(sort)), sort, from.scope, 1)
            : expression(sort, scope, sort == Sort::approximate ? 2 : static_cast<int>(below(3)));
    return item + " AS " + column_name(i);
  });
  const char* distinct = columns.back() != Sort::approximate && chance(15) ? "DISTINCT " : "";
  return {fmt::format("SELECT {}{} FROM {}{}", distinct, items, from.text, grouping), columns,
          from.most_rows};
}

std::string Generator::order_clause(std::size_t columns, bool limited) {
  constexpr std::array directions = {"", "", " DESC", " ASC NULLS LAST", " DESC NULLS FIRST"};
  std::string text = " ORDER BY " + list_of(columns, [&](std::size_t i) {
                       const std::string key = chance(50) ? column_name(i) : std::to_string(i + 1);
                       return key + pick(directions);
                     });
  if (limited) text += fmt::format(" LIMIT {}", chance(90) ? below(9) : 5000);
  if (limited && chance(40)) text += fmt::format(" OFFSET {}", chance(90) ? below(4) : 4090);
  return text;
}

Generator::Relation Generator::query(const std::vector<Sort>& columns, int nesting,
                                     double row_budget) {
  std::string with;
  if (nesting > 0 && chance(15)) {
    Relation named = subquery(any_sorts(), nesting - 1, 50);
    const std::string name = fmt::format("w{}", aliases_++);
    with = fmt::format("WITH {} AS ({}) ", name, std::exchange(named.text, name));
    tables_.insert(tables_.end(), 2, named);
  }
  Relation result = select(columns, nesting, row_budget);
  for (bool is_first = true; chance(15); is_first = false) {
    const Relation more = select(columns, std::max(nesting - 1, 0), row_budget);
    const bool all = columns.back() == Sort::approximate || chance(55);
    const char* link = chance(40) ? " UNION " : is_first && chance(50) ? " INTERSECT " : " EXCEPT ";
    result.text += (all ? " UNION ALL " : link) + more.text;
    result.most_rows += more.most_rows;
  }
  if (!with.empty()) tables_.resize(tables_.size() - 2);
  result.text = with + result.text;
  return result;
}

Generator::Relation Generator::subquery(const std::vector<Sort>& columns, int nesting,
                                        double row_budget) {
  Relation result = query(columns, nesting, row_budget);
  if (chance(20)) result.text += order_clause(columns.size(), true);
  return result;
}

RandomQuery Generator::next() {
  aliases_ = 0;
  std::vector<Sort> columns = any_sorts();
  if (chance(30)) columns.push_back(Sort::approximate);
  RandomQuery result{query(columns, 2, chance(15) ? 40000 : 500).text, chance(40)};
  if (result.ordered) result.text += order_clause(columns.size(), chance(50));
  return result;
}

}  // namespace codims::testing
