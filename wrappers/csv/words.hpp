#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

// Looks at text eight bytes at a time, which suits cells: most end within one to three words.
// A search marks bytes by their high bit. The first mark is exact; later ones need not be.
namespace codims::csv {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t each_byte = 0x0101010101010101;
inline constexpr std::uint64_t high_bits = 0x80 * each_byte;

inline std::uint64_t load_word(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

inline std::uint64_t mark_below(std::uint64_t word, unsigned limit) {
  return (word - limit * each_byte) & ~word & high_bits;
}

inline std::uint64_t mark_equal(std::uint64_t word, char c) {
  return mark_below(word ^ (static_cast<unsigned char>(c) * each_byte), 1);
}

inline std::uint64_t mark_non_digits(std::uint64_t word) {
  const std::uint64_t values = word ^ ('0' * each_byte);
  return (values | (values + (0x80 - 10) * each_byte)) & high_bits;
}

// The first marked byte, or `end`. Reads up to eight bytes past the end.
template <class Mark>
const char* find_marked(const char* at, const char* end, Mark mark) {
  for (; at < end; at += sizeof(std::uint64_t)) {
    if (const std::uint64_t marks = mark(load_word(at)); marks != 0) {
      at += static_cast<unsigned>(std::countr_zero(marks)) / 8;
      break;
    }
  }
  return at < end ? at : end;
}

}  // namespace codims::csv
