#pragma once

#include <string_view>

#include "wrappers/vtk/stored_array.hpp"

namespace codims::vtk {

// The numbers between the blanks of `text`, in the array's type, as tuples of one.
Array parse_ascii_values(const StoredArray& array, std::string_view text);

}  // namespace codims::vtk
