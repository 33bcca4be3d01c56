#pragma once

#include <codims/batch.hpp>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace codims {

// A path in which {name} stands for a row's value of that column, and {name:04} for the same with
// zeros in front to fill four places. Other braces are plain text.
class PathPattern {
 public:
  PathPattern(std::string_view pattern, const Schema& schema);

  bool varies() const { return !slots_.empty(); }

  // Throws for a value that would lead to another folder.
  std::string expand(const Batch& rows, std::size_t row) const;

  // How to give each row a path of its own.
  std::string advice() const;

 private:
  struct Slot {
    std::string text_before;
    std::string name;
    std::size_t column;
    std::size_t width;
  };

  std::vector<Slot> slots_;
  std::string text_after_;
  std::vector<std::string> choices_;
};

}  // namespace codims
