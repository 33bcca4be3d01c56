#include "apps/cli/table_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

namespace codims::cli {
namespace {

constexpr std::size_t rows_at_each_end = 50;

using Cells = std::vector<std::string>;

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80;
  }));
}

class TableWriter final : public Writer {
 public:
  TableWriter(Schema schema, std::function<void(const std::string&)> print)
      : schema_(std::move(schema)), print_(std::move(print)) {}

  std::function<void()> prepare(const Batch& rows) override {
    return [this, rows] {
      count_ += rows.rows;
      const std::size_t head = std::min(rows.rows, rows_at_each_end - first_.size());
      for (std::size_t row = 0; row < head; ++row) first_.push_back(cells_of(rows, row));
      const std::size_t tail = std::min(rows.rows - head, rows_at_each_end);
      if (tail == 0) return;
      last_.push_back(rows.slice(rows.rows - tail, tail));
      last_count_ += tail;
      while (last_count_ - last_.front().rows >= rows_at_each_end) {
        last_count_ -= last_.front().rows;
        last_.pop_front();
      }
    };
  }

  void finish() override {
    std::vector<Cells> lines(1);
    for (const Field& field : schema_) lines[0].push_back(printable(field.name));
    lines.insert(lines.end(), first_.begin(), first_.end());
    const bool cut = count_ > 2 * rows_at_each_end;
    if (cut) lines.emplace_back(schema_.size(), "...");
    for (const Batch& rows : last_) {
      for (std::size_t row = 0; row < rows.rows; ++row) {
        if (last_count_-- <= rows_at_each_end) lines.push_back(cells_of(rows, row));
      }
    }
    print_(aligned(std::move(lines)) +
           fmt::format("({} row{}{})\n", count_, count_ == 1 ? "" : "s",
                       cut ? "; write them to a file or a pipe to get all" : ""));
  }

 private:
  static Cells cells_of(const Batch& rows, std::size_t row) {
    Cells cells;
    for (const Column& column : rows.columns)
      cells.push_back(printable(column.get(row).to_string()));
    return cells;
  }

  std::string aligned(std::vector<Cells> lines) const {
    Cells rule;
    for (std::size_t column = 0; column < schema_.size(); ++column) {
      std::size_t width = 0;
      for (const Cells& line : lines) width = std::max(width, width_of(line[column]));
      for (Cells& line : lines) {
        std::string& cell = line[column];
        const std::size_t padding = width - width_of(cell);
        if (schema_[column].type.is_number()) {
          cell.insert(0, padding, ' ');
        } else if (column + 1 < schema_.size()) {
          cell.append(padding, ' ');
        }
      }
      rule.emplace_back(std::min<std::size_t>(width, 80), '-');
      if (column + 1 < schema_.size()) rule.back().resize(width, '-');
    }
    lines.insert(lines.begin() + 1, rule);
    std::string text;
    for (const Cells& line : lines) text += fmt::format("{}\n", fmt::join(line, "  "));
    return text;
  }

  Schema schema_;
  std::function<void(const std::string&)> print_;
  std::size_t count_ = 0;
  std::vector<Cells> first_;
  std::deque<Batch> last_;
  std::size_t last_count_ = 0;
};

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x20 && byte != 0x7F) {
      shown += c;
    } else {
      shown += c == '\n' ? "\\n" : c == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
    }
  }
  return shown;
}

std::unique_ptr<Writer> open_table_writer(const Schema& schema,
                                          std::function<void(const std::string&)> print) {
  return std::make_unique<TableWriter>(schema, std::move(print));
}

}  // namespace codims::cli
