#include "wrappers/vtk/base64.hpp"

#include <array>
#include <cstdint>
#include <string_view>

namespace codims::vtk {
namespace {

constexpr std::array<std::int8_t, 256> sextets = [] {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::int8_t, 256> table{};
  table.fill(-1);
  for (std::int8_t i = 0; i < 64; ++i) table[static_cast<unsigned char>(digits[i])] = i;
  return table;
}();

// Up to three bytes. The result is negative if a character is not a digit.
inline int decode_group(const char* text, char* out, std::size_t bytes) {
  int bits = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i <= bytes; ++i) {
    bits |= sextets[static_cast<unsigned char>(text[i])] << (18 - 6 * i);
  }
#pragma GCC unroll 3
  for (std::size_t i = 0; i < bytes; ++i) out[i] = static_cast<char>(bits >> (16 - 8 * i));
  return bits;
}

}  // namespace

bool decode_base64(const char* text, std::span<char> out) {
  int signs = 0;
  for (; out.size() >= 3; out = out.subspan(3), text += 4) {
    signs |= decode_group(text, out.data(), 3);
  }
  if (!out.empty()) signs |= decode_group(text, out.data(), out.size());
  return signs >= 0;
}

}  // namespace codims::vtk
