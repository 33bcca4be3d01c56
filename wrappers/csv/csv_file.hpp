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

// A table in a text file. Opening looks at every cell, on all threads and without converting any,
// so the types hold for the last row as for the first, and reading cannot meet a surprise.
class CsvFile {
 public:
  CsvFile(std::string path, const ReadOptions& options, Runtime& runtime);

  const Schema& schema() const { return schema_; }
  std::size_t rows() const { return rows_; }

  // Throws if the column's values can be read in more than one way.
  void check_unambiguous(std::size_t column) const;

  // The division depends only on the text.
  std::size_t chunk_count() const { return chunks_.size(); }

  // Fills only the given columns.
  Batch read(std::size_t chunk, std::span<const std::size_t> columns) const;

 private:
  struct Chunk {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t rows = 0;
  };
  struct Survey;
  class FormsSeen;

  template <class Visit>
  Chunk for_each_row(std::size_t begin, std::size_t stop, Visit&& visit) const;
  Survey survey(std::size_t begin, std::size_t stop) const;
  std::vector<FormsSeen> survey_all(Runtime& runtime);
  void choose_types(const std::vector<FormsSeen>& seen, const ReadOptions& options,
                    Runtime& runtime);
  [[noreturn]] void refuse_row(std::size_t position) const;
  std::string describe_cell(std::string_view cell, std::size_t column) const;

  std::string path_;
  InputFile file_;
  Layout layout_;
  Schema schema_;
  std::vector<std::string_view> ambiguous_;  // for each column, such a cell if it has one
  std::vector<Chunk> chunks_;
  std::size_t rows_ = 0;
};

}  // namespace codims::csv
