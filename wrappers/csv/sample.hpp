#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "wrappers/csv/cells.hpp"
#include "wrappers/csv/rows.hpp"

namespace codims::csv {

struct SampleRow {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool after_gap = false;  // an empty line is above it
  std::vector<Cell> cells = {};
  std::vector<Form> forms = {};
  std::size_t used = 0;  // cells up to the last with any text
  std::size_t filled = 0;
  std::size_t numbers = 0;

  static SampleRow read(RowReader& reader);
  bool fits(std::size_t width) const { return used <= width && width <= cells.size(); }
};

// The first rows of a text as one separator cuts them, without empty rows and comments.
struct Sample {
  char separator = ',';
  std::vector<SampleRow> rows = {};
  std::vector<std::size_t> comments = {};  // where they begin
  std::size_t width = 1;                   // of most rows
  bool hash_is_data = false;               // the first column holds text, which may begin with "#"
};

Sample take_sample(std::string_view text, std::size_t start, char separator);

// The sample of the separator that gives the most even rows and the most numbers. Blanks also
// occur within text, so they must give strong evidence unless the file is `plain_text`.
Sample best_sample(std::string_view text, std::size_t start, bool plain_text);

}  // namespace codims::csv
