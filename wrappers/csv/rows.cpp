#include "wrappers/csv/rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "wrappers/csv/words.hpp"

namespace codims::csv {

namespace {

// A spreadsheet writes these where a formula failed, so the line is a row and no remark.
bool begins_with_failed_formula(std::string_view line) {
  constexpr std::array errors{"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",    "#NAME?",
                              "#NUM!",  "#NULL!",  "#SPILL!", "#CALC!",   "#ERROR!",
                              "#WERT!", "#BEZUG!", "#ZAHL!",  "#VALEUR!", "#NOMBRE!"};
  return std::any_of(errors.begin(), errors.end(),
                     [&](const char* error) { return line.starts_with(error); });
}

}  // namespace

bool RowReader::skip_comment(std::size_t hash_width) {
  const std::size_t begin = position_;
  std::size_t at = begin;
  while (at < text_.size() && is_padding(text_[at])) ++at;
  if (at == text_.size() || text_[at] != '#' || begins_with_failed_formula(text_.substr(at)))
    return false;
  // With a blank after it, "#" begins a remark even where the width is right.
  if (hash_width != 0 && !text_.substr(at).starts_with("# ")) {
    read_row();
    position_ = begin;
    if (fits(hash_width)) return false;
  }
  skip_line();
  return true;
}

void RowReader::pass_line_end(const char* at) {
  const char* end = text_.end();
  if (at != end && *at++ == '\r' && at != end && *at == '\n') ++at;
  position_ = static_cast<std::size_t>(at - text_.data());
}

void RowReader::skip_line() {
  pass_line_end(find_marked(text_.data() + position_, text_.end(), [](std::uint64_t word) {
    return mark_equal(word, '\n') | mark_equal(word, '\r');
  }));
}

inline const char* RowReader::read_plain(const char* at, Cell& cell) const {
  const char* end = text_.end();
  const auto may_end_cell = [separator = separator_](std::uint64_t word) {
    return mark_equal(word, separator) | mark_below(word, '\r' + 1);
  };
  const char* stop = find_marked(at, end, may_end_cell);
  while (stop != end && !ends_cell(*stop)) stop = find_marked(stop + 1, end, may_end_cell);
  const char* last = stop;
  while (last != at && is_padding(last[-1])) --last;
  cell = {{at, static_cast<std::size_t>(last - at)}};
  return stop;
}

const char* RowReader::read_quoted(const char* at, Cell& cell) {
  const char* end = text_.end();
  const char* close = at - 1;
  do {
    close += 2;
    close =
        static_cast<const char*>(std::memchr(close, '"', static_cast<std::size_t>(end - close)));
  } while (close != nullptr && close + 1 != end && close[1] == '"');
  if (close == nullptr) {
    unclosed_quote_ = true;
    return read_plain(at, cell);
  }
  const char* stop = close + 1;
  while (stop != end && !ends_cell(*stop) && is_padding(*stop)) ++stop;
  // With more text after them, as in "A" grade, the quotes are a part of the cell.
  if (stop != end && !ends_cell(*stop)) return read_plain(at, cell);
  cell = {{at + 1, close}, true};
  return stop;
}

void RowReader::read_row() {
  const char* at = text_.data() + position_;
  const char* end = text_.end();
  std::size_t size = 0;
  std::size_t used = 0;
  unclosed_quote_ = false;
  for (;; ++at) {
    if (size == cells_.size()) {
      size = std::min(size, most_columns);
      cells_.resize(std::min(2 * size + 8, most_columns + 1));
    }
    Cell& cell = cells_[size++];
    while (at != end && is_padding(*at)) ++at;
    at = at != end && *at == '"' ? read_quoted(at, cell) : read_plain(at, cell);
    if (!cell.text.empty()) used = size;
    if (at == end || *at == '\n' || *at == '\r') break;
  }
  if (separator_ == blanks && used != size && !cells_[size - 1].quoted) --size;
  size_ = size;
  used_ = used;
  pass_line_end(at);
}

std::size_t line_number(std::string_view text, std::size_t position) {
  const std::string_view before = text.substr(0, position);
  return 1 + static_cast<std::size_t>(std::max(std::count(before.begin(), before.end(), '\n'),
                                               std::count(before.begin(), before.end(), '\r')));
}

bool looks_like_formula(std::string_view text) {
  // A spreadsheet may trim the blanks, and in Japanese it takes the full-width signs too.
  text.remove_prefix(std::min(text.find_first_not_of("' "), text.size()));
  constexpr std::array<std::string_view, 11> signs{
      "=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  return std::any_of(signs.begin(), signs.end(),
                     [&](std::string_view sign) { return text.starts_with(sign); });
}

std::string_view cell_value(const Cell& cell, std::string& scratch) {
  std::string_view text = cell.text;
  if (text.starts_with('\'') && looks_like_formula(text)) text.remove_prefix(1);
  if (!cell.quoted || text.find('"') == std::string_view::npos) return text;
  scratch.clear();
  for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) scratch += text[i];
  return scratch;
}

}  // namespace codims::csv
