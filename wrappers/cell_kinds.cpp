#include "wrappers/cell_kinds.hpp"

#include <cstring>

namespace codims {

std::bitset<256> types_among(const Array& cell_types) {
  const auto types = cell_types.values<std::uint8_t>();
  std::bitset<256> found;
  if (types.empty()) return found;
  if (std::memcmp(types.data(), types.data() + 1, types.size() - 1) == 0) {
    return found.set(types[0]);
  }
  std::array<bool, 256> occurs{};
  for (const std::uint8_t type : types) occurs[type] = true;
  for (std::size_t type = 0; type < occurs.size(); ++type) found[type] = occurs[type];
  return found;
}

}  // namespace codims
