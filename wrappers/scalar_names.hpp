#pragma once

#include <codims/array.hpp>
#include <codims/text.hpp>
#include <optional>

namespace codims {

// Of a name such as "uint16", in any letter case.
inline std::optional<ScalarType> scalar_type_named(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(ScalarType::float64); ++number) {
    const auto type = static_cast<ScalarType>(number);
    if (same_name(name, scalar_name(type))) return type;
  }
  return std::nullopt;
}

}  // namespace codims
