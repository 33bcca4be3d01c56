#pragma once

#include "wrappers/volumes/layout.hpp"

namespace codims {

// What follows the header and the skipped lines.
InputFile open_payload(const VolumeLayout& layout, const DataFile& file);

// Where `size` bytes of values begin within `present` bytes.
std::size_t values_start(const DataFile& file, std::size_t present, std::size_t size);

// The share of the values that one file holds, decoded.
SharedBytes load_share(const VolumeLayout& layout, const DataFile& file, std::size_t size);

}  // namespace codims
