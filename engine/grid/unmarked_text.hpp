#pragma once

#include "wrappers/unicode.hpp"

namespace codims {

// As plain UTF-8. Windows tools save UTF-16, or put a byte order mark before UTF-8.
inline std::string unmarked_text(const std::string& path, InputFile file) {
  if (file.text().starts_with("\xFF\xFE") || file.text().starts_with("\xFE\xFF")) {
    file = to_utf8(path, file, "UTF-16");
  }
  return std::string(file.text().substr(file.text().starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

}  // namespace codims
