#pragma once

#include <codims/array.hpp>
#include <cstddef>

namespace codims {

// If the array lies in a mapped input file, lets the pages around its bytes from `begin` to `end`
// leave this process's memory. They can still be read.
void release_mapped(const Array& array, std::size_t begin, std::size_t end);

}  // namespace codims
