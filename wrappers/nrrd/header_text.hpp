#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wrappers/nrrd/header.hpp"

namespace codims::nrrd {

// The lines of a header. Those that say where the values are stay with us, so that teem opens no
// file: on a node, a file may have to come from the client.
class HeaderText {
 public:
  explicit HeaderText(std::string path);

  // The other fields, spelled as teem wants them, as a header that ends with an empty line.
  const std::string& fields() const { return fields_; }

  std::size_t line_skip() const { return line_skip_; }

  // For an array with these sizes.
  std::vector<DataFile> data_files(std::span<const std::size_t> sizes) const;

 private:
  void add_field(std::string_view line);
  bool is_list() const;
  void check_file_count(std::int64_t count, std::span<const std::string_view> rest,
                        std::span<const std::size_t> sizes) const;
  std::int64_t integer(std::string_view word, std::string_view field) const;

  std::string path_;
  std::string fields_;
  std::size_t end_ = 0;
  std::size_t line_skip_ = 0;
  std::int64_t byte_skip_ = 0;
  std::string data_file_;
  std::vector<std::string> listed_;
};

}  // namespace codims::nrrd
