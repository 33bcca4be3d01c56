#include <fast_float/fast_float.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <codims/text.hpp>
#include <cstring>

namespace codims {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// from_chars refuses the plus sign that people and Fortran write.
std::string_view bare_number(std::string_view text) {
  text = trim(text);
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  return text;
}

constexpr std::uint64_t zeros = 0x3030'3030'3030'3030;

// Eight digits with leading zeros, by halving: into two fours, four twos and eight ones.
inline std::uint64_t eight_digits(std::uint64_t value) {
  const std::uint64_t fours = value / 10'000 | value % 10'000 << 32;
  const std::uint64_t hundreds = fours * 10'486 >> 20 & 0x7f'0000'007f;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0xf'000f'000f'000f;
  return tens | (twos - 10 * tens) << 8 | zeros;
}

// For a value from 1e-4 to 1e10 that is not whole, as most coordinates are. It takes the digits
// from fmt, and lays them out with no branch on their number.
char* write_fraction(char* out, double value) {
  const auto [digits, exponent] = fmt::detail::dragonbox::to_decimal(value);
  constexpr std::uint64_t split = 100'000'000;
  const std::array<std::uint64_t, 6> words{zeros | digits / split / split << 56,
                                           eight_digits(digits / split % split),
                                           eight_digits(digits % split)};
  const char* fraction = reinterpret_cast<const char*>(words.data()) + 24 + exponent;
  const int whole = fmt::detail::count_digits(static_cast<std::uint64_t>(value));
  std::memcpy(out, fraction - whole, 16);
  out[whole] = '.';
  std::memcpy(out + whole + 1, fraction, 20);
  return out + whole + 1 - exponent;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), lower);
  return result;
}

bool same_name(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower(x) == lower(y); });
}

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = bare_number(text);
  std::int64_t value = 0;
  const auto result = std::from_chars(text.begin(), text.end(), value);
  if (result.ec != std::errc() || result.ptr != text.end()) return std::nullopt;
  return value;
}

std::optional<double> parse_real(std::string_view text) {
  text = bare_number(text);
  double value = 0;
  const auto result = fast_float::from_chars(text.begin(), text.end(), value);
  if (result.ec != std::errc() || result.ptr != text.end()) return std::nullopt;
  return value;
}

char* write_real(char* out, double value) {
  const double size = std::abs(value);
  if (size >= 1e-4 && size < 1e10 && size != static_cast<double>(static_cast<std::int64_t>(size))) {
    *out = '-';
    return write_fraction(out + (value < 0 ? 1 : 0), size);
  }
  if (std::isnan(value)) return std::copy_n("nan", 3, out);
  char* end = fmt::format_to(out, FMT_COMPILE("{}"), value);
  const bool looks_integer = std::abs(value) < 1e16 && value == std::trunc(value);
  return looks_integer ? std::copy_n(".0", 2, end) : end;
}

std::string format_real(double value) {
  std::array<char, max_real_chars> text{};
  return {text.data(), write_real(text.data(), value)};
}

std::string quote_text(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace codims
