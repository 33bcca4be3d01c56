#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// What the text of a cell means. It must be followed by eight readable bytes.
namespace codims::csv {

enum class Form : std::uint8_t {
  empty,
  missing,  // NA and the like, which is NULL among numbers and text among text
  boolean,
  text,
  // The rest are numbers.
  integer,
  huge_integer,        // beyond 64 bits
  unmarked_real,       // 1e5, nan
  point_real,          // 1.5
  comma_real,          // 1,5
  point_or_thousands,  // 1.500
  comma_or_thousands,  // 1,500
};
inline constexpr std::size_t form_count = 11;

inline bool is_number(Form form) { return form >= Form::integer; }

Form form_of(std::string_view text);

// Each takes only text of a form that fits.
std::int64_t integer_of(std::string_view text);
double real_of(std::string_view text);

// For a cell of a column of numbers or booleans.
bool is_missing(std::string_view text);

bool names_a_total(std::string_view text);

}  // namespace codims::csv
