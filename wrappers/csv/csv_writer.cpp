#include <algorithm>
#include <array>
#include <bit>
#include <codims/text.hpp>
#include <cstring>

#include "wrappers/csv/cells.hpp"
#include "wrappers/csv/rows.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/sinks/flat_columns.hpp"
#include "wrappers/sinks/text_writer.hpp"

namespace codims {
namespace {

constexpr std::size_t quoting_room = 4;
constexpr std::size_t quoting_growth = 2;

// Every usual separator is quoted, not only ours, since a spreadsheet may cut at any of them and
// would then run what follows.
constexpr std::array<bool, 256> calls_for_quotes = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view(",;\t|\"\n\r")) table[static_cast<unsigned char>(c)] = true;
  return table;
}();

char* write_text(char* out, std::string_view text) {
  const bool quoted = text.empty() || text.front() == ' ' || text.front() == '#' ||
                      text.back() == ' ' || csv::is_padded_with_zeros(text) ||
                      std::any_of(text.begin(), text.end(), [](char c) {
                        return calls_for_quotes[static_cast<unsigned char>(c)];
                      });
  if (quoted) *out++ = '"';
  if (csv::looks_like_formula(text)) *out++ = '\'';
  if (!quoted) return std::copy(text.begin(), text.end(), out);
  for (const char c : text) {
    if (c == '"') *out++ = c;
    *out++ = c;
  }
  *out++ = '"';
  return out;
}

std::string header_line(const Schema& columns, char separator) {
  std::string line;
  for (const Field& column : columns) {
    std::string cell(quoting_room + quoting_growth * column.name.size(), 0);
    line.append(cell.data(), write_text(cell.data(), column.name));
    line += &column == &columns.back() ? '\n' : separator;
  }
  return line;
}

// Writes the reals of a column, and copies the text of one that repeats, as a time often does.
class RealWriter {
 public:
  char* write(char* out, double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    if (last_ != nullptr && bits == bits_) {
      std::memmove(out, last_, max_real_chars);
      return out + size_;
    }
    char* end = write_real(out, value);
    bits_ = bits;
    last_ = out;
    size_ = end - out;
    return end;
  }

 private:
  std::uint64_t bits_ = 0;
  const char* last_ = nullptr;
  std::ptrdiff_t size_ = 0;
};

class CsvWriter final : public TextWriter {
 public:
  CsvWriter(const std::string& path, const Schema& columns, char separator)
      : TextWriter(path, header_line(columns, separator), columns.size() * number_room + 1,
                   quoting_growth),
        separator_(separator) {}

 private:
  char* write_lines(const Batch& rows, char* out) const override {
    const std::vector<FlatColumn> columns = flat_columns(rows);
    if (columns.empty()) return out;
    std::vector<RealWriter> reals(columns.size());
    for (std::size_t row = 0; row < rows.rows; ++row) {
      RealWriter* real = reals.data();
      for (const FlatColumn& column : columns) {
        if (!column.is_null(row)) out = write_cell(out, column, row, *real);
        *out++ = separator_;
        ++real;
      }
      out[-1] = '\n';
    }
    return out;
  }

  static char* write_cell(char* out, const FlatColumn& column, std::size_t row, RealWriter& real) {
    switch (column.kind) {
      case Type::real: return real.write(out, column.at<double>(row));
      case Type::integer: return write_integer(out, column.at<std::int64_t>(row));
      case Type::text: return write_text(out, column.at<std::string_view>(row));
      default: return write_bytes(out, column.at<bool>(row) ? "true" : "false");
    }
  }

  char separator_;
};

}  // namespace

SinkProgram csv_sink() {
  return {{.name = "csv", .traits = {.summary = "Separated values with a header."}},
          {".csv", ".tsv"},
          [](const SinkTarget& target, Runtime&) {
            const char separator = lower_case(target.path).ends_with(".tsv") ? '\t' : ',';
            return std::make_unique<CsvWriter>(target.path, flat_schema(target.schema), separator);
          }};
}

}  // namespace codims
