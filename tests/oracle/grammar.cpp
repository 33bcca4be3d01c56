#include "tests/oracle/grammar.hpp"

#include <map>
#include <vector>

namespace codims::testing {
namespace {

using Forms = std::vector<std::string_view>;

// clang-format off
const std::map<Sort, Forms> literal_forms = {
    {Sort::integer, {"0", "1", "2", "3", "4", "5", "7", "12", "100", "(-1)", "(-2)", "(-9)"}},
    {Sort::real, {"0.0", "0.25", "0.5", "1.0", "2.0", "2.5", "7.75", "1e2", "(-0.5)", "(-3.0)"}},
    {Sort::text, {"''", "'a'", "'A'", "'ab'", "'abab'", "'b'", "' b '", "'a%'", "'a_b'", "'12'",
                  "'it''s'", "'é'", "'aé€b'", "'a text of more than sixteen bytes'"}},
    {Sort::boolean, {"TRUE", "FALSE"}},
    {Sort::approximate, {"0.1"}},
};

const std::map<Sort, Forms> operation_forms = {
    {Sort::integer, {
        "($i + $i)", "($i - $i)", "($i * ($i % 5))", "($i / $i)", "($i % $i)", "($i / 3)",
        "($i % -4)", "(- $i)", "($i - $i * 2 + $i / 2)", "($i + $b)", "abs($i)", "sign($i)",
        "sign($r)", "floor($i)", "length($t)", "instr($t, $t)", "CAST($r AS INTEGER)",
        "CAST($b AS INTEGER)", "($i & $i)", "($i | $i + 1)", "(~ $i)", "($i >> 1 << 2)",
        "(SELECT count(*) FROM ($q) AS s WHERE s.c0 = $l)",
        "CAST(CAST($i AS TEXT) AS INTEGER)"}},
    {Sort::real, {
        "($r + $r)", "($r - $i)", "($r * -1.5)", "(($i % 5) * $r)", "($r / 2)", "($r / ($i % 3))",
        "(- $r)", "abs($r)", "floor($r)", "ceil($r)", "trunc($r)", "round($r)", "mod($r, $r)",
        "CAST($i AS REAL)", "CAST(CAST($i AS TEXT) AS REAL)"}},
    {Sort::text, {
        "($t || $t)", "($t || $i)", "lower($t)", "upper($t)", "substr($t, $i)",
        "substr($t, $i, $i)", "trim($t)", "ltrim($t)", "rtrim($t)", "trim($t, $t)",
        "ltrim($t, $t)", "rtrim($t, $t)", "replace($t, 'a', $t)", "replace($t, $t, 'é')",
        "CAST($i AS TEXT)"}},
    {Sort::boolean, {
        "($x $c $x)", "($x $c $k)", "($i $c $i)", "($i $c $r)", "($b AND $b)", "($b OR $b)",
        "($b OR $b AND NOT $b)", "(NOT $b)", "($x IS NULL)", "($x IS NOT NULL)",
        "($x IS DISTINCT FROM $x)", "($x IS NOT DISTINCT FROM $x)", "($x BETWEEN $x AND $x)",
        "($i NOT BETWEEN $r AND $i)", "($x IN ($k, $x))", "($x NOT IN ($x, $k, $k))",
        "($x IN ($k, $k, $k, $k, $k, $k, $k, $k, $k, $k))", "($x IN ($q))", "($x NOT IN ($q))",
        "($x ISNULL)", "($x NOTNULL)", "(EXISTS (SELECT 1 FROM ($q) AS s WHERE $l = s.c0))",
        "($t LIKE $p)", "($t NOT LIKE $t)", "($t LIKE $p ESCAPE '!')",
        "($x $c (SELECT max(c0) FROM ($q) AS s))", "($x = (SELECT c0 FROM ($q) AS s ORDER BY 1 LIMIT 1))",
        // SQLite ignores a DISTINCT directly under EXISTS, even if an OFFSET makes it matter.
        "(EXISTS (SELECT count(*) FROM ($q) AS s GROUP BY c0))", "(EXISTS (SELECT 1 WHERE $k IN ($q)))"}},
    // SQL leaves the sign of a zero open, so none may reach a function that would show it.
    {Sort::approximate, {
        "($r / $r)", "($i / $r)", "sqrt($r)", "ln($r)", "log10($r)", "log2($i)", "log(2, $r)",
        "exp($i % 9)", "pow($r + 0.0, $i % 4)", "pow($r, 3)", "pow($r, 0.5)",
        "sin($r)", "cos($i)", "tan($r)",
        "asin($r)", "acos($r)", "atan($r)", "atan2($i, $i)", "degrees($r)", "radians($r)",
        "($r * pi())", "round($r, 1)", "round($i / 7.0, 3)"}},
};

const std::map<Sort, Forms> aggregate_forms = {
    {Sort::integer, {"count(*)", "count($x)", "count(DISTINCT $x)", "sum($i)", "sum(DISTINCT $i)",
                     "sum($b)", "min($i)", "max($i)", "count(*) FILTER (WHERE $b)",
                     "sum($i) FILTER (WHERE $b)"}},
    {Sort::real, {"sum($r)", "total($r)", "sum(DISTINCT $r)", "min($r)", "max($r)"}},
    {Sort::text, {"min($t)", "max($t)", "max(DISTINCT $t)"}},
    {Sort::boolean, {"min($b)", "max($b)"}},
    {Sort::approximate, {"avg($i)", "avg($r)", "avg(DISTINCT $i)"}},
};

const Forms any_sort_forms = {
    "CASE WHEN $b THEN $= ELSE $= END", "CASE WHEN $b THEN $= WHEN $b THEN $= END",
    "CASE $x WHEN $x THEN $= WHEN $k THEN NULL ELSE $= END", "coalesce($=, $=)",
    "coalesce($=, NULL, $=)", "nullif($=, $=)", "min($=, $=)", "max($=, $=, $=)"};

const std::map<Sort, Forms> window_forms = {
    {Sort::integer, {"row_number()", "rank()", "dense_rank()", "ntile(3)", "count(*)", "count($x)",
                     "sum($i)", "sum($i) FILTER (WHERE $b)"}},
    {Sort::real, {"sum($r)", "total($r)"}},
    {Sort::approximate, {"percent_rank()", "cume_dist()", "avg($r)"}},
};

const Forms any_sort_window_forms = {"lag($=)", "lead($=)", "lag($=, 2, $=)", "lead($=, 0)",
    "first_value($=)", "last_value($=)", "nth_value($=, 2)", "min($=)", "max($=)"};

const Forms frame_forms = {"", "", "ROWS 2 PRECEDING", "ROWS UNBOUNDED PRECEDING",
    "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING", "ROWS BETWEEN 70 PRECEDING AND 2 PRECEDING",
    "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING", "RANGE CURRENT ROW",
    "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"};

const Forms comparison_forms = {"=", "=", "<>", "!=", "<", "<=", ">", ">="};

const Forms pattern_forms = {"'a%'", "'%B'", "'%a%b%'", "'_'", "'a_b'", "'%'", "''", "'__%'",
                             "'a!%'", "'%!_%'", "'%é_b'", "'%ab'", "'%_a%%'"};
// clang-format on

}  // namespace

std::span<const std::string_view> literals(Sort sort) { return literal_forms.at(sort); }
std::span<const std::string_view> operations(Sort sort) { return operation_forms.at(sort); }
std::span<const std::string_view> operations_on_any_sort() { return any_sort_forms; }
std::span<const std::string_view> aggregates(Sort sort) { return aggregate_forms.at(sort); }
std::span<const std::string_view> window_functions(Sort sort) {
  const auto found = window_forms.find(sort);
  return found == window_forms.end() ? any_sort_window_forms : found->second;
}
std::span<const std::string_view> frames() { return frame_forms; }
std::span<const std::string_view> comparisons() { return comparison_forms; }
std::span<const std::string_view> patterns() { return pattern_forms; }

}  // namespace codims::testing
