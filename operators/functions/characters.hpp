#pragma once

#include <cstddef>
#include <string_view>

// Text is UTF-8, and functions count characters. Letter case is that of ASCII, as in SQLite.
namespace codims::functions {

inline bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U;
}

// Where the character that begins at `position` ends.
inline std::size_t character_end(std::string_view text, std::size_t position) {
  ++position;
  while (position < text.size() && continues_character(text[position])) ++position;
  return position;
}

inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
inline char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }

}  // namespace codims::functions
