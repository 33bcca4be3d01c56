#pragma once

#include <span>
#include <string_view>

namespace codims::testing {

// What a part of a generated expression is. In a production, `$` and the letter stand for one.
//
// Reals are small multiples of powers of two, so sums are exact in any order and can be compared,
// grouped and sorted. Only a query's last column may be approximate.
enum class Sort : char {
  integer = 'i',
  real = 'r',
  text = 't',
  boolean = 'b',
  approximate = 'a',
};

// The forms that mean the same in SQLite and CoDIMS. Besides the letters of Sort:
//   $=  the sort being produced      $x  any exact sort, the same throughout one production
//   $l  a column or literal of that sort
//   $k  a literal of that sort       $q  a query with one column of it
//   $c  a comparison operator        $p  a LIKE pattern
std::span<const std::string_view> literals(Sort sort);
std::span<const std::string_view> operations(Sort sort);
std::span<const std::string_view> operations_on_any_sort();
std::span<const std::string_view> aggregates(Sort sort);
std::span<const std::string_view> window_functions(Sort sort);
std::span<const std::string_view> frames();
std::span<const std::string_view> comparisons();
std::span<const std::string_view> patterns();

}  // namespace codims::testing
