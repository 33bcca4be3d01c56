#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "apps/importer/serve.hpp"

namespace codims::importer {

// How the files of a case are written. Their byte order shows in the first count.
struct Encoding {
  enum class Form : std::uint8_t { text, c_binary, fortran_binary };

  Form form = Form::text;
  std::optional<bool> swapped = {};

  static Encoding of_geometry(const std::string& path);
};

// Passes through an EnSight file of any encoding, and ends the program where the file has less than
// is asked for.
class Cursor {
 public:
  Cursor(std::string path, Encoding& encoding);

  bool is_empty() const { return file_.bytes().empty(); }

  // Reads the first line. True if the file holds several steps, whose last is then known to end.
  bool begins_steps();

  // Empty at the end of the file.
  std::string keyword();

  void skip_description();
  std::size_t count();
  void skip_numbers(std::size_t how_many);

  [[noreturn]] void fail_as_cut() const;

 private:
  std::string_view text_line();
  std::string_view text_number();
  void pass_bytes(std::size_t size, char* copy = nullptr);
  std::size_t count_in(const char* bytes);

  std::string path_;
  MappedFile file_;
  Encoding& encoding_;
  std::string_view rest_;
  std::size_t left_in_record_ = 0;
};

}  // namespace codims::importer
