#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "wrappers/nrrd/header_text.hpp"

// What a header says of its array. A number that it leaves out is NaN.
namespace codims::nrrd {

// In a space of up to three dimensions and time, with zeros for those that it lacks.
using SpaceVector = std::array<double, 4>;

struct AxisFields {
  enum class Kind : std::uint8_t { domain, space, time, list, components };
  enum class Centre : std::uint8_t { unknown, node, cell };

  std::size_t size = 0;
  Kind kind = Kind::domain;
  Centre centre = Centre::unknown;
  double spacing = NAN;
  double min = NAN;
  double max = NAN;
  std::optional<SpaceVector> direction = {};
};

struct SpaceFields {
  std::vector<AxisFields> axes;
  std::size_t dimension = 0;
  SpaceVector origin = {};
  std::vector<SpaceVector> measurement_frame = {};
};

SpaceFields space_fields(const HeaderText& text);

// Sets the type, the encoding and the byte order.
void read_storage_fields(const HeaderText& text, VolumeLayout& header);

}  // namespace codims::nrrd
