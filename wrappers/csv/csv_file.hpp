#pragma once

#include <codims/batch.hpp>
#include <codims/files.hpp>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "wrappers/csv/layout.hpp"

namespace codims {
class Runtime;
}

namespace codims::csv {

class FormsSeen;

struct Chunk {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t rows = 0;
};

// What a look at every cell shows, so the types hold for the last row as for the first.
struct Contents {
  Schema schema = {};
  std::size_t rows = 0;
  std::vector<Chunk> chunks = {};
  std::vector<std::string_view> ambiguous = {};  // for each column, such a cell if it has one
  // For each column, its decimal mark if it has thousands separators, and else 0.
  std::vector<char> grouped_with_decimal = {};
  std::vector<std::string> warnings = {};

  // Unless a cell is ambiguous, has thousands separators or spans two chunks, the types are enough
  // to read any chunk.
  bool needed_to_read = false;
};

// A table in a text file. Opening looks only at the first rows.
class CsvFile {
 public:
  CsvFile(std::string path, ReadOptions options);

  // Goes through the whole text, on all threads and without converting any cell.
  Contents contents(Runtime& runtime) const;

  // Throws if the column's values can be read in more than one way.
  void check_unambiguous(const Contents& contents, std::size_t column) const;

  // Throws unless the table is as large as another process has found it.
  void check_shape(std::size_t chunks, std::size_t width) const;

  // As in the contents, if those are not needed to read.
  Chunk find_chunk(std::size_t chunk) const;

  // Fills only the given columns.
  Batch read(const Chunk& part, const Schema& schema, std::span<const std::size_t> columns,
             std::span<const char> grouped_with_decimal = {}) const;

 private:
  struct Survey;

  std::size_t chunk_count() const;
  std::size_t boundary(std::size_t chunk) const;
  template <class Visit>
  Chunk for_each_row(std::size_t begin, std::size_t stop, Visit&& visit) const;
  Survey survey(std::size_t begin, std::size_t stop) const;
  std::vector<FormsSeen> survey_all(Contents& contents, Runtime& runtime) const;
  void choose_types(const std::vector<FormsSeen>& seen, Contents& contents) const;
  void note_total(Contents& contents) const;
  [[noreturn]] void refuse_row(std::size_t position) const;
  std::string describe_cell(std::string_view cell, const Field& column) const;

  std::string path_;
  ReadOptions options_;
  InputFile file_;
  Layout layout_;
};

}  // namespace codims::csv
