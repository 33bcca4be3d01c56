#include "wrappers/csv/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <codims/text.hpp>
#include <string>

#include "wrappers/csv/words.hpp"

namespace codims::csv {
namespace {

constexpr std::string_view typographic_minus = "\xe2\x88\x92";

bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

const char* skip_digits(const char* at, const char* end) {
  return find_marked(at, end, mark_non_digits);
}

template <std::size_t Count>
bool is_one_of(std::string_view text, const std::array<std::string_view, Count>& words) {
  return std::any_of(words.begin(), words.end(), [text](std::string_view word) {
    return word.size() == text.size() && same_name(word, text);
  });
}

Form form_of_word(std::string_view text, std::string_view unsigned_text) {
  if (is_missing(text)) return Form::missing;
  if (is_one_of<2>(text, {"true", "false"})) return Form::boolean;
  return is_one_of<3>(unsigned_text, {"nan", "inf", "infinity"}) ? Form::unmarked_real : Form::text;
}

// Fortran's "D" counts only with a sign, since "1d2" is more likely a label.
bool is_exponent(const char* at, const char* end) {
  const char letter = static_cast<char>(*at++ | ' ');
  const bool has_sign = at != end && (*at == '+' || *at == '-');
  if (has_sign) ++at;
  return (letter == 'e' || (letter == 'd' && has_sign)) && at != end && skip_digits(at, end) == end;
}

// Beside the usual ones: a no-break space, a narrow one, a thin one and a curly apostrophe.
constexpr std::array<std::string_view, 8> thousands_separators{
    ".", ",", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};

// For text that begins with a digit, and is no number without thousands separators.
Form form_of_groups(const char* digits, const char* end) {
  const char* at = skip_digits(digits, end);
  if (at == digits || at - digits > 3 || *digits == '0') return Form::text;
  const auto follows = [&](std::string_view mark) {
    return std::string_view(at, end).starts_with(mark);
  };
  const auto* separator =
      std::find_if(thousands_separators.begin(), thousands_separators.end(), follows);
  if (separator == thousands_separators.end()) return Form::text;
  for (int groups = 1; follows(*separator); ++groups) {
    const char* group = at + separator->size();
    at = skip_digits(group, end);
    constexpr int most_groups = 6;  // that fit 64 bits
    if (at - group != 3 || groups == most_groups) return Form::text;
  }
  if (at == end) {
    return *separator == "."   ? Form::point_groups
           : *separator == "," ? Form::comma_groups
                               : Form::other_groups;
  }
  if (at + 1 == end || skip_digits(at + 1, end) != end) return Form::text;
  return *at == '.' ? Form::grouped_point_real : *at == ',' ? Form::grouped_comma_real : Form::text;
}

// The same number as other programs' libraries spell it.
std::string respelled(std::string_view text) {
  const bool typographic = text.starts_with(typographic_minus);
  std::string plain(text.substr(typographic ? typographic_minus.size() - 1 : 0));
  if (typographic) plain[0] = '-';
  for (char& c : plain) c = c == ',' ? '.' : c == 'd' || c == 'D' ? 'e' : c;
  return plain;
}

}  // namespace

bool is_missing(std::string_view text) {
  return text.empty() || (!is_digit(text.back()) &&
                          is_one_of<7>(text, {"na", "n/a", "#n/a", "null", "none", "-", "\\n"}));
}

bool names_a_total(std::string_view text) {
  if (text.ends_with(':')) text.remove_suffix(1);
  return is_one_of<6>(text, {"total", "totals", "grand total", "sum", "mean", "average"});
}

Form form_of(std::string_view text) {
  if (text.empty()) return Form::empty;
  const char* end = text.end();
  const char* digits =
      text.data() + (static_cast<int>(text[0] == '-') | static_cast<int>(text[0] == '+'));
  if (text[0] == typographic_minus[0] && text.starts_with(typographic_minus)) {
    digits += typographic_minus.size();
  }
  const char* mark = skip_digits(digits, end);
  const std::ptrdiff_t whole = mark - digits;
  if (mark == end && whole > 0) {
    constexpr std::ptrdiff_t always_fits = 18;
    return whole <= always_fits || parse_integer(text) ? Form::integer : Form::huge_integer;
  }
  if (mark == end || (*mark != '.' && *mark != ',')) {
    if (whole == 0) return form_of_word(text, {digits, end});
    return is_exponent(mark, end) ? Form::unmarked_real : form_of_groups(digits, end);
  }
  const bool point = *mark == '.';
  const char* rest = skip_digits(mark + 1, end);
  const std::ptrdiff_t fraction = rest - mark - 1;
  if (point ? whole + fraction == 0 : whole == 0 || fraction == 0) return Form::text;
  if (rest != end && !is_exponent(rest, end)) return form_of_groups(digits, end);
  if (fraction == 3 && rest == end && whole >= 1 && whole <= 3 && *digits != '0') {
    return point ? Form::point_or_thousands : Form::comma_or_thousands;
  }
  return point ? Form::point_real : Form::comma_real;
}

Form form_of(const Cell& cell) {
  return cell.quoted && is_padded_with_zeros(cell.text) ? Form::text : form_of(cell.text);
}

bool is_padded_with_zeros(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && std::all_of(text.begin(), text.end(), is_digit);
}

std::string_view ungrouped(std::string_view text, char decimal, std::string& scratch) {
  scratch.clear();
  while (!text.empty()) {
    const auto* separator =
        std::find_if(thousands_separators.begin(), thousands_separators.end(),
                     [&](std::string_view mark) { return text.starts_with(mark); });
    const bool kept = separator == thousands_separators.end() || text[0] == decimal;
    if (kept) scratch += text[0];
    text.remove_prefix(kept ? 1 : separator->size());
  }
  return scratch;
}

std::int64_t integer_of(std::string_view text) {
  const bool negative = !is_digit(text[0]) && text[0] != '+';
  const char* at = text.data();
  while (at != text.end() && !is_digit(*at)) ++at;
  std::uint64_t value = 0;
  for (; at != text.end(); ++at) value = 10 * value + static_cast<unsigned>(*at - '0');
  return static_cast<std::int64_t>(negative ? 0 - value : value);
}

double real_of(std::string_view text) {
  double value = 0;
  const char* begin = text.data() + (text[0] == '+' ? 1 : 0);
  const char* stop = fast_float::from_chars(begin, text.end(), value).ptr;
  if (stop == text.end()) return value;
  const fast_float::parse_options with_comma(fast_float::chars_format::general, ',');
  if (fast_float::from_chars_advanced(begin, text.end(), value, with_comma).ptr == text.end()) {
    return value;
  }
  return parse_real(respelled(text)).value_or(NAN);
}

}  // namespace codims::csv
