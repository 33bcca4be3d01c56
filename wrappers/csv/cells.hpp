#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "wrappers/csv/rows.hpp"

// What the text of a cell means. It must be followed by eight readable bytes.
namespace codims::csv {

enum class Form : std::uint8_t {
  empty,
  missing,  // NA and the like, which is NULL among numbers and text among text
  boolean,
  text,
  // These are numbers only among numbers. Alone, they may be addresses or lists.
  point_groups,  // 1.500.000
  comma_groups,  // 1,500,000
  other_groups,  // 1 500, 1'500
  // The rest are numbers.
  integer,
  huge_integer,        // beyond 64 bits
  unmarked_real,       // 1e5, nan
  point_real,          // 1.5
  comma_real,          // 1,5
  point_or_thousands,  // 1.500
  comma_or_thousands,  // 1,500
  grouped_point_real,  // 1,500.5, 1 500.5
  grouped_comma_real,  // 1.500,5, 1 500,5
};
inline constexpr std::size_t form_count = static_cast<std::size_t>(Form::grouped_comma_real) + 1;

inline bool is_number(Form form) { return form >= Form::integer; }

Form form_of(std::string_view text);

// Quotes keep the zeros of a code such as "007".
Form form_of(const Cell& cell);
bool is_padded_with_zeros(std::string_view text);

// The same number without its thousands separators.
std::string_view ungrouped(std::string_view text, char decimal, std::string& scratch);

// Each takes only text of a form that fits.
std::int64_t integer_of(std::string_view text);
double real_of(std::string_view text);

// For a cell of a column of numbers or booleans.
bool is_missing(std::string_view text);

bool names_a_total(std::string_view text);

}  // namespace codims::csv
