#pragma once

#include <codims/dataset.hpp>
#include <codims/value.hpp>
#include <optional>

namespace codims {

// How the values lie in a file without a header.
struct RawLayout {
  UniformGrid grid = {{1, 1, 1}, {0, 0, 0}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
  std::size_t times = 1;
  ScalarType type = ScalarType::uint8;
  bool big_endian = false;
  std::size_t skip = 0;  // bytes before the values
};

// From the options of a call, and for a size or type that they lack, from a name that ends like
// head_256x256x113_uint16.raw.
RawLayout raw_layout(const std::string& path, const Options& options);

}  // namespace codims
