#include "wrappers/csv/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "wrappers/csv/sample.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/unicode.hpp"

namespace codims::csv {
namespace {

std::string_view line_at(std::string_view text, std::size_t position) {
  return text.substr(position, text.find_first_of("\r\n", position) - position);
}

// Tells a table's header from the titles above it and the rows below it, mainly by the columns of
// numbers: a row with words in those is not one of the data.
class LayoutFinder {
 public:
  LayoutFinder(const std::string& path, std::string_view text, Sample sample)
      : path_(path), text_(text), sample_(std::move(sample)), rows_(sample_.rows) {
    layout_.separator = sample_.separator;
    layout_.hash_is_data = sample_.hash_is_data;
    for (std::size_t column = 0; column < sample_.width; ++column) {
      layout_.numeric.push_back(holds_numbers(column));
    }
    numeric_count_ =
        static_cast<std::size_t>(std::count(layout_.numeric.begin(), layout_.numeric.end(), true));
  }

  Layout find(std::optional<bool> has_header) && {
    const std::size_t top = top_row(has_header.has_value());
    const SampleRow& row = rows_[top];
    const std::optional<SampleRow> comment = header_in_comment(row);
    const bool labelled = labels(row) > 0 && !has_fractions(row);
    const bool guess = labelled || (row.numbers == 0 && !comment) || numbers_the_columns(top);
    check_titles(top, labelled || has_header.has_value());
    note_titles(top);
    if (guess && !has_header && is_number(row.forms[0])) {
      note(row, "is taken as the header; if it is a row, use read_csv(path, header => false)");
    }

    layout_.names.resize(sample_.width);
    layout_.body = row.begin;
    if (comment && !guess && has_header.value_or(true)) {
      take_names(*comment);
      layout_.named_by_comment = true;
      layout_.body = comment->end;
    } else if (has_header.value_or(guess)) {
      take_names(row);
      layout_.body = row.end;
      if (top + 2 < rows_.size()) skip_units(rows_[top + 1], rows_[top + 2]);
    }
    return std::move(layout_);
  }

 private:
  bool fits(const SampleRow& row) const { return row.fits(sample_.width); }

  // Headers and units stand above the numbers, so words count only from the first number on.
  bool holds_numbers(std::size_t column) const {
    std::size_t numbers = 0;
    std::size_t words = 0;
    std::size_t words_above = 0;
    for (const SampleRow& row : rows_) {
      if (!fits(row)) continue;
      if (is_number(row.forms[column]))
        ++numbers;
      else if (row.forms[column] > Form::missing)
        ++(numbers > 0 ? words : words_above);
    }
    constexpr std::size_t usual_headers = 2;
    return numbers > 0 && numbers >= words && numbers + usual_headers > words_above;
  }

  // The count of words that stand in columns of numbers.
  std::size_t labels(const SampleRow& row) const {
    std::size_t count = 0;
    for (std::size_t column = 0; column < sample_.width; ++column) {
      if (layout_.numeric[column] && row.forms[column] == Form::text) ++count;
    }
    return count;
  }

  // Columns may be named by years or positions, so only fractions rule out a header.
  bool has_fractions(const SampleRow& row) const {
    return row.numbers > labels(row) &&
           std::any_of(row.forms.begin(), row.forms.end(),
                       [](Form form) { return form >= Form::point_real; });
  }

  // pandas names columns 0, 1, 2, after an empty name for its index. As a row of reals, it would
  // have written 0.0, 1.0, 2.0.
  bool numbers_the_columns(std::size_t top) const {
    const std::size_t first = rows_[top].forms[0] == Form::empty ? 1 : 0;
    if (sample_.width < first + 2 || top + 1 == rows_.size()) return false;
    for (std::size_t column = first; column < sample_.width; ++column) {
      if (rows_[top].cells[column].text != std::to_string(column - first)) return false;
      for (std::size_t i = top + 1; i < rows_.size() && first == 0; ++i) {
        if (fits(rows_[i]) && rows_[i].forms[column] == Form::integer) return false;
      }
    }
    return true;
  }

  // The header if there is one, and else the first row of data. A spreadsheet pads its titles to
  // the table's width, so a row gives way to a later row of words that is fuller or set apart.
  // A full row does not, once the user has said whether there is a header.
  std::size_t top_row(bool told) const {
    std::size_t top = 0;
    while (!fits(rows_[top])) ++top;
    for (std::size_t i = top; i < rows_.size(); ++i) {
      if (told && rows_[top].filled == sample_.width) break;
      const SampleRow& row = rows_[i];
      if (!fits(row)) continue;
      if (row.numbers > 0 && row.filled == sample_.width) break;
      if (row.numbers > 0) continue;
      const bool fuller = row.filled > rows_[top].filled;
      const bool all_labels = labels(row) > 0 && labels(row) + 1 >= numeric_count_;
      const bool set_apart = row.filled == rows_[top].filled && row.after_gap;
      if (numeric_count_ > 0 ? all_labels && (fuller || set_apart)
                             : fuller && rows_[top].used == 1) {
        top = i;
      }
    }
    return top;
  }

  // Rows that are left out as titles must not be data, or a header of another width.
  void check_titles(std::size_t top, bool header_is_clear) const {
    for (std::size_t i = 0; i < top; ++i) {
      const SampleRow& row = rows_[i];
      const bool is_data = row.numbers > 1 && row.numbers == row.filled;
      const bool may_be_header =
          i + 1 == top && !rows_[top].after_gap && !header_is_clear && sample_.separator != blanks;
      if ((is_data && !header_is_clear) || (may_be_header && row.used > 1)) {
        refuse_width(path_, text_, row.begin, row.used, sample_.width);
      }
      const std::string_view first = line_at(text_, rows_[top].begin);
      if (may_be_header && sample_.separator == ',' && is_number(form_of(first))) {
        bad_file(path_,
                 fmt::format("\"{}\" in line {} may be two numbers, or one with a decimal comma",
                             excerpt(first), line_number(text_, rows_[top].begin)),
                 "read it with read_csv(path, separator => ';') for one column, or with "
                 "header => false for two");
      }
    }
  }

  // NumPy, gnuplot and OpenFOAM write the names as a comment: the last one above the data that has
  // a word for each column.
  std::optional<SampleRow> header_in_comment(const SampleRow& below) const {
    std::optional<SampleRow> header;
    RowReader reader(text_, sample_.separator, 0);
    for (const std::size_t begin : sample_.comments) {
      if (begin > below.begin) break;
      reader.move_to(text_.find_first_of("#%", begin) + 1);
      SampleRow row = SampleRow::read(reader);
      if (fits(row) && row.numbers == 0 && row.filled == sample_.width && labels(row) > 0) {
        header = std::move(row);
      }
    }
    return header;
  }

  void take_names(const SampleRow& header) {
    std::string scratch;
    for (std::size_t column = 0; column < sample_.width; ++column) {
      layout_.names[column] = trim(cell_value(header.cells[column], scratch));
      if (!is_utf8(layout_.names[column])) refuse_encoding(path_, text_, header.begin);
    }
    layout_.quotes_everything =
        std::all_of(header.cells.begin(), header.cells.begin() + std::ssize(layout_.names),
                    [](const Cell& cell) { return cell.quoted; });
  }

  void skip_units(const SampleRow& row, const SampleRow& next) {
    if (!fits(row) || row.numbers > 0 || numeric_count_ == 0 || next.numbers == 0) return;
    // Dashes and brackets, where the numbers are, and no other text.
    bool marked = false;
    for (std::size_t column = 0; column < sample_.width; ++column) {
      const std::string_view text = row.cells[column].text;
      if (text.empty()) continue;
      const bool is_mark = text == "-" || text[0] == '[' || text[0] == '(';
      marked = is_mark && (marked || layout_.numeric[column]);
      if (!is_mark) break;
    }
    if (!marked && (labels(row) < 2 || next.numbers < numeric_count_)) return;
    layout_.body = row.end;
    note(row, "is taken as units, not as a row");
  }

  // Titles that look like the table's rows may be rows, so they do not go without a word.
  void note_titles(std::size_t top) {
    const auto like_a_row = [&](const SampleRow& row) {
      return fits(row) && row.filled == sample_.width;
    };
    if (std::none_of(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(top), like_a_row)) {
      return;
    }
    note(rows_[top],
         "is taken as the start of the table, and the lines above it as titles; if "
         "they belong to it, use read_csv(path, header => true)");
  }

  void note(const SampleRow& row, std::string_view text) {
    layout_.notes.push_back(fmt::format("{}: line {} (\"{}\") {}", path_,
                                        line_number(text_, row.begin),
                                        excerpt(line_at(text_, row.begin)), text));
  }

  const std::string& path_;
  std::string_view text_;
  Sample sample_;
  const std::vector<SampleRow>& rows_;
  Layout layout_;
  std::size_t numeric_count_ = 0;
};

// COMSOL and MATLAB begin a file with such lines. A single one may be a header: "% change,price".
std::vector<std::size_t> skip_percent_comments(std::string_view text, RowReader& lines,
                                               bool plain_text) {
  std::vector<std::size_t> comments;
  for (; text.substr(lines.position()).starts_with("% "); lines.skip_line()) {
    comments.push_back(lines.position());
  }
  if (comments.size() != 1 || plain_text) return comments;
  lines.move_to(comments[0]);
  return {};
}

}  // namespace

void refuse_width(const std::string& path, std::string_view text, std::size_t position,
                  std::size_t cells, std::size_t width) {
  bad_file(
      path,
      fmt::format("line {} has {} {} where the table has {}: \"{}\"", line_number(text, position),
                  cells, cells == 1 ? "cell" : "cells", width, excerpt(line_at(text, position))),
      "put quotes around text that holds the separator, and # before a remark; read_csv also "
      "takes separator => and skip =>");
}

void refuse_encoding(const std::string& path, std::string_view text, std::size_t position) {
  bad_file(path, fmt::format("line {} is not UTF-8 text", line_number(text, position)),
           "save the file as UTF-8, or use read_csv(path, encoding => 'windows-1252')");
}

Layout find_layout(const std::string& path, std::string_view text, const ReadOptions& options) {
  RowReader lines(text, ',', text.starts_with("\xef\xbb\xbf") ? 3 : 0);
  for (std::size_t i = 0; i < options.skip && lines.position() < text.size(); ++i)
    lines.skip_line();
  std::optional<char> separator = options.separator;
  // Excel's way of naming the separator.
  if (const std::string_view line = line_at(text, lines.position());
      line.size() == 5 && same_name(line.substr(0, 4), "sep=")) {
    separator = separator.value_or(line[4]);
    lines.skip_line();
  }
  const bool plain_text = !lower_case(path).ends_with("sv");
  const std::vector<std::size_t> comments = skip_percent_comments(text, lines, plain_text);
  Sample sample = separator ? take_sample(text, lines.position(), *separator)
                            : best_sample(text, lines.position(), plain_text);
  sample.comments.insert(sample.comments.begin(), comments.begin(), comments.end());
  if (sample.rows.empty()) bad_file(path, "the file has no rows, and no header");
  if (sample.width > most_columns) {
    bad_file(path, fmt::format("a table may have at most {} columns", most_columns));
  }
  return LayoutFinder(path, text, std::move(sample)).find(options.header);
}

}  // namespace codims::csv
