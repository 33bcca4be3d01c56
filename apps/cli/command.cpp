#include "apps/cli/command.hpp"

#include <fmt/format.h>

#include <cmath>
#include <codims/error.hpp>
#include <codims/text.hpp>

namespace codims::cli {

void refuse_value(std::string_view flag, std::string_view wanted, std::string_view text) {
  throw Error(ErrorKind::usage, fmt::format("{} takes {}, not \"{}\"", flag, wanted, text));
}

std::string key_of(const Flag& flag) {
  std::string key = lower_case(flag.spelling.substr(flag.spelling.rfind(',') + 1));
  key.erase(0, key.find_first_not_of('-'));
  return key;
}

Value typed_value(const Flag& flag, const std::string& text) {
  if (flag.type == Type::text) return text;
  const std::optional<double> real = parse_real(text);
  if (flag.type == Type::real) {
    if (!real || !std::isfinite(*real)) refuse_value(flag.spelling, "a number", text);
    return *real;
  }
  if (const auto integer = parse_integer(text)) return *integer;
  // Large counts are often typed as 1e6.
  if (!real || *real != std::trunc(*real) || std::abs(*real) > 1e15) {
    refuse_value(flag.spelling, "a whole number", text);
  }
  return static_cast<std::int64_t>(*real);
}

std::size_t parse_size(std::string_view flag, const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789. "), text.size());
  const std::optional<double> number = parse_real(text.substr(0, digits));
  const std::string unit = lower_case(text.substr(digits));
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (matches && number && *number * scale >= 1 << 20 && *number * scale < 1e18) {
      return static_cast<std::size_t>(*number * scale);
    }
    scale *= 1024;
  }
  refuse_value(flag, "a size of at least 1M, such as 500M or 4G", text);
}

std::size_t thread_count(std::int64_t threads) {
  constexpr std::int64_t most_threads = 4096;
  if (threads < 1 || threads > most_threads) {
    refuse_value("--threads", fmt::format("1 to {}", most_threads), std::to_string(threads));
  }
  return static_cast<std::size_t>(threads);
}

}  // namespace codims::cli
