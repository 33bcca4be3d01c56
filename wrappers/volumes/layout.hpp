#pragma once

#include <array>
#include <codims/dataset.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wrappers/reading.hpp"

// NRRD, MetaImage, NIfTI and raw files differ only in their headers.
namespace codims {

// A file that holds an equal share of the values.
struct DataFile {
  std::string path;
  std::size_t start = 0;       // after the header, if that is in the same file
  std::int64_t byte_skip = 0;  // if negative, the values are counted from the end
};

// An axis of the stored array. One that the file does not have is of size 1.
struct Axis {
  std::size_t size = 1;
  std::size_t stride = 0;  // in values
};

struct VolumeLayout {
  // A deflate stream has the wrapping of gzip or of zlib.
  enum class Encoding : std::uint8_t { raw, deflate, bzip2, hex, ascii };

  std::string path;
  ScalarType type = ScalarType::uint8;
  std::size_t bytes = 0;  // of all values
  Encoding encoding = Encoding::raw;
  bool swapped = false;
  std::size_t line_skip = 0;
  std::vector<DataFile> files = {};

  Axis components = {};
  std::array<Axis, 3> space = {};
  Axis time = {};
  UniformGrid grid = {};
  std::string anatomical_space = {};
  double first_time = 0;
  double time_step = 1;

  // The directions that the components of vectors are measured in, if not those of space.
  std::optional<std::array<Vec3, 3>> vector_frame = {};

  // A stored value stands for slope * value + intercept.
  double slope = 1;
  double intercept = 0;

  // Once the type, the grid's size and the counts of components and times are set: lays them out
  // with x before y, z and time. Components come first, or else last.
  void pack(bool components_first = true);
};

// Its one field is named "value".
std::shared_ptr<const Dataset> open_laid_out(VolumeLayout layout);

}  // namespace codims
