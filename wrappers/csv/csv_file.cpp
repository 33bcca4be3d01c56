#include "wrappers/csv/csv_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/runtime.hpp>
#include <codims/text.hpp>

#include "wrappers/csv/cells.hpp"
#include "wrappers/csv/forms_seen.hpp"
#include "wrappers/csv/rows.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/unicode.hpp"

namespace codims::csv {
namespace {

constexpr std::size_t chunk_bytes = 256 << 10;
constexpr std::size_t chunks_per_round = 256;

// The pages of a larger file are given back as soon as they have been read.
constexpr std::size_t largest_resident_file = 32 << 20;

InputFile open_text(const std::string& path, std::string encoding) {
  InputFile file = InputFile::open(path);
  const std::string_view start = file.text().substr(0, 256);
  if (encoding.empty() && (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))) {
    encoding = "UTF-16";
  }
  if (!encoding.empty()) return to_utf8(path, file, encoding);
  if (start.substr(0, 16).find('\0') != std::string_view::npos) {
    bad_file(path, "this is not a table in UTF-8 text",
             "if it is text in another encoding, use read_csv(path, encoding => 'utf-16le')");
  }
  return file;
}

// Converts the cells of one column.
struct ColumnFiller {
  std::size_t position;
  Column* column;
  Type::Kind kind;
  void* elements;
  char grouped_with_decimal;

  template <class T>
  void put(std::size_t row, T value, bool null = false) const {
    static_cast<T*>(elements)[row] = value;
    if (null) column->writable_nulls()[row] = true;
  }

  void put_number_or_boolean(std::size_t row, std::string_view text, std::string& scratch) const {
    const bool null = is_missing(text);
    if (grouped_with_decimal != 0) text = ungrouped(text, grouped_with_decimal, scratch);
    if (kind == Type::real)
      put(row, null ? 0 : real_of(text), null);
    else if (kind == Type::integer)
      put(row, null ? 0 : integer_of(text), null);
    else
      put(row, same_name(text, "true"), null);
  }
};

}  // namespace

struct CsvFile::Survey {
  Chunk chunk;
  std::vector<FormsSeen> columns;
  // If a row is malformed, the chunk ends at its start.
  bool stopped = false;
};

CsvFile::CsvFile(std::string path, ReadOptions options)
    : path_(std::move(path)),
      options_(std::move(options)),
      file_(open_text(path_, options_.encoding)),
      layout_(find_layout(path_, file_.text(), options_)) {}

std::size_t CsvFile::chunk_count() const {
  return (file_.size - layout_.body + chunk_bytes - 1) / chunk_bytes;
}

// A guess that a row begins after a line end, which is wrong only within quotes.
std::size_t CsvFile::boundary(std::size_t chunk) const {
  RowReader lines(file_.text(), layout_.separator,
                  std::min(layout_.body + chunk * chunk_bytes, file_.size));
  if (chunk > 0) lines.skip_line();
  return lines.position();
}

Contents CsvFile::contents(Runtime& runtime) const {
  Contents found{.warnings = layout_.notes};
  choose_types(survey_all(found, runtime), found);
  note_total(found);
  return found;
}

// Visits the rows that begin before `stop`, up to the first that is malformed.
template <class Visit>
Chunk CsvFile::for_each_row(std::size_t begin, std::size_t stop, Visit&& visit) const {
  const std::size_t width = layout_.names.size();
  const std::size_t hash_width = layout_.hash_is_data ? width : 0;
  RowReader reader(file_.text(), layout_.separator, begin);
  Chunk chunk{begin, begin};
  for (; chunk.end < stop; chunk.end = reader.position()) {
    if (reader.skip_comment(hash_width)) continue;
    reader.read_row();
    if (reader.used() == 0) continue;
    if (!reader.fits(width) || reader.unclosed_quote()) break;
    visit(reader.cells().data(), chunk.rows++);
  }
  if (file_.size > largest_resident_file) {
    file_.release(file_.text().substr(begin, chunk.end - begin));
  }
  return chunk;
}

CsvFile::Survey CsvFile::survey(std::size_t begin, std::size_t stop) const {
  Survey found{{}, std::vector<FormsSeen>(layout_.names.size())};
  found.chunk = for_each_row(begin, stop, [&](const Cell* cell, std::size_t) {
    for (FormsSeen& seen : found.columns) {
      if (!seen.has(Form::text)) seen.add(form_of(*cell), cell->text);
      ++cell;
    }
  });
  found.stopped = found.chunk.end < stop;
  return found;
}

// A wrong boundary shows when the chunk before ends elsewhere; such a chunk is surveyed again.
std::vector<FormsSeen> CsvFile::survey_all(Contents& contents, Runtime& runtime) const {
  const std::size_t count = chunk_count();
  std::vector<FormsSeen> seen(layout_.names.size());
  std::size_t position = layout_.body;
  for (std::size_t first = 0; first < count; first += chunks_per_round) {
    runtime.check_cancelled();
    std::vector<Survey> surveys(std::min(chunks_per_round, count - first));
    for_each_index(surveys.size(), [&](std::size_t i) {
      surveys[i] = survey(boundary(first + i), boundary(first + i + 1));
    });
    for (std::size_t i = 0; i < surveys.size(); ++i) {
      Survey& found = surveys[i];
      if (found.chunk.begin != position) {
        found = survey(position, boundary(first + i + 1));
        contents.needed_to_read = true;
      }
      position = found.chunk.end;
      if (found.stopped) refuse_row(position);
      for (std::size_t c = 0; c < seen.size(); ++c) seen[c].add(found.columns[c]);
      contents.chunks.push_back(found.chunk);
      contents.rows += found.chunk.rows;
    }
  }
  return seen;
}

void CsvFile::refuse_row(std::size_t position) const {
  RowReader reader(file_.text(), layout_.separator, position);
  reader.read_row();
  if (reader.unclosed_quote()) {
    bad_file(path_, fmt::format("a quote in line {} is never closed",
                                line_number(file_.text(), position)));
  }
  const std::size_t width = layout_.names.size();
  refuse_width(path_, file_.text(), position,
               reader.used() > width ? reader.used() : reader.cells().size(), width);
}

// The row stays, since it may be data, as in a table of timings.
void CsvFile::note_total(Contents& contents) const {
  const auto last = std::find_if(contents.chunks.rbegin(), contents.chunks.rend(),
                                 [](const Chunk& chunk) { return chunk.rows > 0; });
  if (contents.rows < 2) return;
  for_each_row(last->begin, last->end, [&](const Cell* cell, std::size_t row) {
    if (row + 1 < last->rows) return;
    std::size_t column = 0;
    while (cell[column].text.empty()) ++column;
    if (!names_a_total(cell[column].text)) return;
    contents.warnings.push_back(
        fmt::format("{}: {} seems to begin a row of totals, which counts like any other row", path_,
                    describe_cell(cell[column].text, contents.schema[column])));
  });
}

std::string CsvFile::describe_cell(std::string_view cell, const Field& column) const {
  const auto position = static_cast<std::size_t>(cell.data() - file_.text().data());
  return fmt::format(R"("{}" in line {}, column "{}",)", excerpt(cell),
                     line_number(file_.text(), position), column.name);
}

void CsvFile::check_unambiguous(const Contents& contents, std::size_t column) const {
  const std::string_view cell = contents.ambiguous[column];
  if (cell.empty()) return;
  bad_file(path_,
           fmt::format("{} may have a decimal mark or a thousands separator",
                       describe_cell(cell, contents.schema[column])),
           fmt::format("use read_csv(path, decimal => '{}') for a decimal mark, or decimal => '{}' "
                       "for a thousands separator",
                       cell[cell.size() - 4], cell[cell.size() - 4] == '.' ? ',' : '.'));
}

Chunk CsvFile::find_chunk(std::size_t chunk) const {
  const std::size_t stop = boundary(chunk + 1);
  const Chunk found = for_each_row(boundary(chunk), stop, [](const Cell*, std::size_t) {});
  if (found.end < stop) refuse_row(found.end);
  return found;
}

void CsvFile::check_shape(std::size_t chunks, std::size_t width) const {
  if (chunks != chunk_count() || width != layout_.names.size()) changed_while_read(path_);
}

Batch CsvFile::read(const Chunk& part, const Schema& schema, std::span<const std::size_t> columns,
                    std::span<const char> grouped_with_decimal) const {
  Batch batch{std::vector<Column>(schema.size()), part.rows};
  if (columns.empty() || part.rows == 0) return batch;
  const auto store = std::make_shared<TextStore>();
  std::vector<ColumnFiller> fillers;
  for (const std::size_t position : columns) {
    Column& column = batch.columns[position] = Column(schema[position].type, part.rows);
    const Type::Kind kind = column.type().kind();
    fillers.push_back({position, &column, kind,
                       visit_kind(kind,
                                  [&]<class T>(std::type_identity<T>) {
                                    return static_cast<void*>(column.writable<T>().data());
                                  }),
                       grouped_with_decimal.empty() ? '\0' : grouped_with_decimal[position]});
    if (kind == Type::text) column.retain(store);
  }

  std::string scratch;
  const auto text_of = [&](const Cell& cell) {
    if (!is_utf8(cell.text)) {
      refuse_encoding(path_, file_.text(),
                      static_cast<std::size_t>(cell.text.data() - file_.text().data()));
    }
    return store->add(cell_value(cell, scratch));
  };
  const Chunk found = for_each_row(part.begin, part.end, [&](const Cell* cells, std::size_t row) {
    if (row == part.rows) changed_while_read(path_);
    for (const ColumnFiller& filler : fillers) {
      const Cell& cell = cells[filler.position];
      if (filler.kind != Type::text) {
        filler.put_number_or_boolean(row, cell.text, scratch);
      } else {
        filler.put(row, text_of(cell),
                   cell.text.empty() && (!cell.quoted || layout_.quotes_everything));
      }
    }
  });
  if (found.rows != part.rows) changed_while_read(path_);
  return batch;
}

}  // namespace codims::csv
