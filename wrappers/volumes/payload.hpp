#pragma once

#include "wrappers/volumes/layout.hpp"

namespace codims {

// What follows the header and the skipped lines.
InputFile open_payload(const VolumeLayout& layout, const DataFile& file);

// How many bytes follow the `size` of its values, or zero if only decoding would tell. Throws if
// the file is too short for them.
std::size_t bytes_after_values(const VolumeLayout& layout, const DataFile& file, std::size_t size);

// The share of the values that one file holds, decoded.
SharedBytes load_share(const VolumeLayout& layout, const DataFile& file, std::size_t size);

}  // namespace codims
