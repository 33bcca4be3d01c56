#include "wrappers/png/picture_column.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace codims {

PictureColumn::PictureColumn(const SinkTarget& target) : path_(target.path) {
  const Schema& schema = target.schema;
  const auto is_image = [](const Field& field) {
    return field.type == Type::handle_to(Image::handle_name);
  };
  const auto count = std::count_if(schema.begin(), schema.end(), is_image);
  if (count != 1) {
    throw Error(ErrorKind::query,
                fmt::format("\"{}\" needs one IMAGE column, and the result has {}", path_, count),
                "composite(raycast(block, visspec())) gives an IMAGE");
  }
  column_ = std::find_if(schema.begin(), schema.end(), is_image) - schema.begin();
}

const Image& PictureColumn::at(const Batch& rows, std::size_t row) const {
  if (rows[column_].is_null(row)) {
    throw Error(ErrorKind::query, fmt::format("the picture for \"{}\" is NULL", path_),
                "composite gives NULL when it gets no block");
  }
  return rows[column_].values<Handle>()[row].as<Image>();
}

void PictureColumn::refuse_none() const {
  throw Error(ErrorKind::query,
              fmt::format("there is no picture for \"{}\": the result has no rows", path_),
              "`codims info` shows the times, as does SELECT DISTINCT time FROM blocks(...)");
}

}  // namespace codims
