#pragma once

#include <codims/batch.hpp>
#include <codims/buffer.hpp>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace codims {

// How the key columns of a row are packed into 64-bit words: values of fixed size, then a bit for
// each NULL, then text views. Equal keys have equal words, apart from where text points.
class KeyFormat {
 public:
  explicit KeyFormat(std::vector<Type> types);

  std::size_t width() const { return width_; }

  // Whether equal hashes prove equal keys. Such a key is one word, with no bit for NULL.
  bool exact() const { return width_ == 1; }

  bool equal(const std::uint64_t* a, const std::uint64_t* b) const {
    for (std::size_t i = 0; i < text_begin_; ++i) {
      if (a[i] != b[i]) return false;
    }
    for (std::size_t i = text_begin_; i < width_; i += text_words) {
      if (text_at(a + i) != text_at(b + i)) return false;
    }
    return true;
  }

  struct Packed {
    Buffer<std::uint64_t> words;  // row after row
    Buffer<std::uint64_t> hashes;
  };

  // The text views point into the batch.
  Packed pack(const Batch& keys) const;
  Batch unpack(std::span<const std::uint64_t> words) const;

  // Makes the text of one packed key point into the store.
  void own_text(std::uint64_t* key, TextStore& text_store) const;

 private:
  static constexpr std::size_t text_words = 2;

  static std::string_view text_at(const std::uint64_t* words) {
    std::string_view text;
    std::memcpy(static_cast<void*>(&text), words, sizeof(std::string_view));
    return text;
  }

  std::vector<Type> types_;
  std::vector<std::size_t> offsets_;
  std::size_t nulls_begin_ = 0;
  std::size_t text_begin_ = 0;
  std::size_t width_ = 0;
};

// An entry of an open-addressing table that starts at the hash's low bits. Its high bits choose
// among partitions.
struct HashSlot {
  std::uint64_t hash;
  Row row;  // no_row if the slot is free
};

// A power of two of free slots, at most half of which `keys` would fill.
Buffer<HashSlot> free_slots(std::size_t keys);

// How many rows ahead a loop over a large table asks for its slots.
inline constexpr std::size_t prefetch_distance = 16;

inline std::size_t partition_of(std::uint64_t hash, std::size_t partitions) {
  return (hash >> 32U) * partitions >> 32U;
}

}  // namespace codims
