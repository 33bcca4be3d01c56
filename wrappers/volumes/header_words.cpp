#include "wrappers/volumes/header_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <codims/text.hpp>

#include "wrappers/reading.hpp"

namespace codims {

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!(text = trim(text)).empty()) {
    words.push_back(text.substr(0, text.find_first_of(" \t")));
    text.remove_prefix(words.back().size());
  }
  return words;
}

bool is_among(std::string_view name, std::string_view names) {
  const std::vector<std::string_view> words = words_of(names);
  return std::find(words.begin(), words.end(), name) != words.end();
}

std::string plain_spelling(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  return plain;
}

std::string numbered_path(const std::string& header_path, std::string_view pattern,
                          std::int64_t number) {
  constexpr std::size_t npos = std::string_view::npos;
  constexpr std::size_t longest_width = 2;
  const std::size_t percent = pattern.find('%');
  const std::size_t letter = pattern.find_first_not_of("0123456789", percent + 1);
  if (percent == npos || letter == npos || pattern[letter] != 'd' ||
      letter - percent - 1 > longest_width || pattern.find('%', letter) != npos) {
    bad_file(header_path,
             fmt::format("\"{}\" must have one number such as %d or %03d", excerpt(pattern)));
  }
  const std::string_view width = pattern.substr(percent + 1, letter - percent - 1);
  const std::int64_t digits = std::max<std::int64_t>(parse_integer(width).value_or(1), 1);
  const std::string text = width.starts_with('0') ? fmt::format("{:0{}}", number, digits)
                                                  : fmt::format("{:{}}", number, digits);
  return path_beside(header_path, fmt::format("{}{}{}", pattern.substr(0, percent), text,
                                              pattern.substr(letter + 1)));
}

void check_data_file_limit(const std::string& header_path, std::int64_t count) {
  constexpr std::int64_t most_files = 1'000'000;
  if (count <= most_files) return;
  bad_file(header_path, fmt::format("it names more than {} data files", most_files));
}

}  // namespace codims
