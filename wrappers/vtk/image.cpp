#include <algorithm>
#include <cstring>

#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/vtk/piece.hpp"

namespace codims::vtk {
namespace {

using Location = FieldInfo::Location;

[[noreturn]] void refuse_gaps(const Piece& piece) {
  bad_file(piece.path, "the pieces of the image do not fill one box");
}

ImageExtent whole_extent(std::span<const Piece> pieces) {
  ImageExtent whole = pieces[0].image.value();
  std::size_t points = 0;
  for (const Piece& piece : pieces) {
    const ImageExtent& extent = piece.image.value();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      whole.first[axis] = std::min(whole.first[axis], extent.first[axis]);
      whole.last[axis] = std::max(whole.last[axis], extent.last[axis]);
    }
    points += piece.point_count;
  }
  const auto size = whole.size(Location::points);
  if (points / size[0] / size[1] < size[2]) refuse_gaps(pieces[0]);
  return whole;
}

}  // namespace

bool form_one_image(std::span<const Piece> pieces) {
  const std::optional<ImageExtent>& first = pieces[0].image;
  return std::all_of(pieces.begin(), pieces.end(), [&](const Piece& piece) {
    return first && piece.image && piece.image->origin == first->origin &&
           piece.image->axes == first->axes;
  });
}

UniformGrid read_grid(std::span<const Piece> pieces) {
  const ImageExtent whole = whole_extent(pieces);
  UniformGrid grid{whole.size(Location::points), whole.origin, whole.axes};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.origin = grid.origin + static_cast<double>(whole.first[axis]) * whole.axes[axis];
  }
  return grid;
}

Array join_image_values(std::span<const Piece> pieces, std::span<const Array> parts,
                        Location location) {
  if (parts.size() == 1) return parts[0];
  const ImageExtent whole = whole_extent(pieces);
  const auto size = whole.size(location);
  const std::size_t tuples = size[0] * size[1] * size[2];
  const std::size_t width = parts[0].components * scalar_size(parts[0].type);
  const std::shared_ptr<std::byte> out = allocate(tuples, width);
  const Buffer<bool> filled(tuples);
  std::fill(filled.begin(), filled.end(), false);

  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const ImageExtent& extent = pieces[i].image.value();
    const auto part_size = extent.size(location);
    std::array<std::size_t, 3> corner{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      corner[axis] = static_cast<std::size_t>(extent.first[axis] - whole.first[axis]);
      if (corner[axis] + part_size[axis] > size[axis]) refuse_gaps(pieces[i]);
    }
    const std::vector<std::uint8_t>& marks = pieces[i].marks(location);
    for_each_index(part_size[2], [&](std::size_t z) {
      for (std::size_t y = 0; y < part_size[1]; ++y) {
        const std::size_t to = ((corner[2] + z) * size[1] + corner[1] + y) * size[0] + corner[0];
        const std::size_t from = (z * part_size[1] + y) * part_size[0];
        const auto copy = [&](std::size_t x, std::size_t count) {
          std::memcpy(out.get() + (to + x) * width, parts[i].data.get() + (from + x) * width,
                      count * width);
        };
        if (marks.empty()) copy(0, part_size[0]);
        for (std::size_t x = 0; !marks.empty() && x < part_size[0]; ++x) {
          if (marks[from + x] == 0 || !filled[to + x]) copy(x, 1);
        }
        std::fill_n(&filled[to], part_size[0], true);
      }
    });
  }
  if (std::memchr(filled.data(), 0, tuples) != nullptr) refuse_gaps(pieces[0]);
  return {parts[0].type, parts[0].components, tuples, out};
}

}  // namespace codims::vtk
