#pragma once

#include <codims/array.hpp>
#include <string>
#include <string_view>

namespace codims {

// The numbers between the blanks of `text`, as tuples of one. A comma may follow each. `path` and
// `what` name the text in errors.
Array parse_ascii_values(const std::string& path, std::string_view what, ScalarType type,
                         std::string_view text);

}  // namespace codims
