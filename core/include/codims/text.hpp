#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace codims {

// Names of columns, programs and file types ignore ASCII letter case.
std::string lower_case(std::string_view text);
bool same_name(std::string_view a, std::string_view b);

std::string_view trim(std::string_view text);

// The whole text, apart from blanks around it, must be the number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

inline constexpr std::size_t max_real_chars = 32;

// Writes the shortest text that reads back as the same real ("5.0", not "5"), and returns its end.
char* write_real(char* out, double value);
std::string format_real(double value);

// A string literal of the query language. Text from users goes into a query only this way.
std::string quote_text(std::string_view text);

}  // namespace codims
