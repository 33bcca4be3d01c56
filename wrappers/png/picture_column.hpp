#pragma once

#include <codims/image.hpp>
#include <codims/program.hpp>

namespace codims {

// The only IMAGE column of a result that goes to a file. Each member throws what a user must hear.
class PictureColumn {
 public:
  explicit PictureColumn(const SinkTarget& target);

  const Image& at(const Batch& rows, std::size_t row) const;
  [[noreturn]] void refuse_none() const;

 private:
  std::string path_;
  std::size_t column_ = 0;
};

}  // namespace codims
