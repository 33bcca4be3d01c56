#pragma once

#include <cstddef>
#include <string>

namespace codims::testing {

inline std::string repeat(const std::string& part, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += part;
  return text;
}

}  // namespace codims::testing
