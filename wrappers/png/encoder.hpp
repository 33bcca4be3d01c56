#pragma once

#include <codims/image.hpp>
#include <string>

namespace codims {

// The bytes of a PNG file, compressed for speed.
std::string encode_png(const Image& image);

}  // namespace codims
