#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wrappers/volumes/header_words.hpp"
#include "wrappers/volumes/layout.hpp"

namespace codims::nrrd {

// The fields of a header, and the files that they name.
class HeaderText {
 public:
  explicit HeaderText(std::string path);

  const std::string& path() const { return path_; }
  std::optional<std::string_view> field(std::string_view name) const;
  std::string_view required(std::string_view name) const;
  std::int64_t integer(std::string_view word, std::string_view field) const;
  [[noreturn]] void bad_word(std::string_view word, std::string_view field,
                             std::string_view problem, std::string hint = {}) const;

  std::size_t line_skip() const { return line_skip_; }

  // For an array with these sizes.
  std::vector<DataFile> data_files(std::span<const std::size_t> sizes) const;

 private:
  void add_field(std::string_view line);
  bool is_list() const;
  void check_file_count(std::int64_t count, std::span<const std::string_view> rest,
                        std::span<const std::size_t> sizes) const;

  std::string path_;
  std::map<std::string, std::string> fields_;
  std::size_t end_ = 0;
  std::size_t line_skip_ = 0;
  std::int64_t byte_skip_ = 0;
  std::string data_file_;
  std::vector<std::string> listed_;
};

}  // namespace codims::nrrd
