#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace codims::csv {

// As a separator, this stands for any run of blanks and tabs.
inline constexpr char blanks = ' ';

// A longer row is cut into one more cell than this, so that it takes no more memory.
inline constexpr std::size_t most_columns = 100'000;

struct Cell {
  std::string_view text;  // without padding or enclosing quotes; inner quotes are still doubled
  bool quoted = false;
};

// Cuts text into rows of cells. The text must be followed by buffer_slack readable bytes.
class RowReader {
 public:
  RowReader(std::string_view text, char separator, std::size_t position)
      : text_(text), separator_(separator), position_(position) {}

  std::size_t position() const { return position_; }

  // Passes a line that begins with "#", unless it is a row of `hash_width` cells.
  bool skip_comment(std::size_t hash_width);

  // Both move to the start of the next line.
  void read_row();
  void skip_line();

  // These describe the row just read.
  std::span<const Cell> cells() const { return {cells_.data(), size_}; }
  std::size_t used() const { return used_; }  // the count of cells up to the last with any text
  bool unclosed_quote() const { return unclosed_quote_; }
  bool fits(std::size_t width) const { return used_ <= width && width <= size_; }

  void move_to(std::size_t position) { position_ = position; }

 private:
  bool is_padding(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  bool ends_cell(char c) const {
    return c == separator_ || c == '\n' || c == '\r' || (c == '\t' && separator_ == blanks);
  }
  const char* read_plain(const char* at, Cell& cell) const;
  const char* read_quoted(const char* at, Cell& cell);
  void pass_line_end(const char* at);

  std::string_view text_;
  char separator_;
  std::size_t position_;
  std::vector<Cell> cells_;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  bool unclosed_quote_ = false;
};

// Counting from 1.
std::size_t line_number(std::string_view text, std::size_t position);

// Whether a spreadsheet would run the text, after any apostrophes and blanks that lead it, as a
// formula. We write such text after one more apostrophe, and take that off when we read.
bool looks_like_formula(std::string_view text);

// The text that a cell stands for. It lies in `scratch` if it is not a part of the cell.
std::string_view cell_value(const Cell& cell, std::string& scratch);

}  // namespace codims::csv
