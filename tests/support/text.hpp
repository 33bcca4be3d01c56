#pragma once

#include <string_view>

namespace codims::testing {

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace codims::testing
