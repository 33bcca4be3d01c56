#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace codims::csv {

// What the user has said of a file. The rest is worked out from its text.
struct ReadOptions {
  std::optional<char> separator = {};
  std::optional<bool> header = {};
  std::optional<char> decimal = {};
  std::size_t skip = 0;
  std::string encoding = {};
  std::vector<std::string> text_columns = {};
};

// Where the table is in a text, and how it is written.
struct Layout {
  char separator = ',';
  std::vector<std::string> names = {};
  std::vector<bool> numeric = {};  // for each column, whether its first rows are mostly numbers
  std::size_t body = 0;            // the position of the first row
  bool quotes_everything = false;  // so that "" is a missing value, not an empty text
  bool hash_is_data = false;       // a line that begins with "#" is a row if it has the right width
  bool named_by_comment = false;
  std::vector<std::string> notes = {};
};

// Looks only at the first rows.
Layout find_layout(const std::string& path, std::string_view text, const ReadOptions& options);

[[noreturn]] void refuse_width(const std::string& path, std::string_view text, std::size_t position,
                               std::size_t cells, std::size_t width);
[[noreturn]] void refuse_encoding(const std::string& path, std::string_view text,
                                  std::size_t position);

}  // namespace codims::csv
