#include "operators/keys.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace codims {
namespace {

// A bijection, which is what makes one-word keys exact.
std::uint64_t mix(std::uint64_t word) {
  constexpr std::uint64_t odd = 0xD6E8FEB86659FD93;
  word = (word ^ word >> 32U) * odd;
  word = (word ^ word >> 32U) * odd;
  return word ^ word >> 32U;
}

template <class T>
constexpr std::size_t words_in = (sizeof(T) + 7) / 8;

template <class T>
T canonical(T value) {
  if constexpr (std::is_same_v<T, double>) {
    return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;  // -0 is 0
  } else if constexpr (std::is_same_v<T, Vec3>) {
    return {canonical(value.x), canonical(value.y), canonical(value.z)};
  } else {
    return value;
  }
}

template <class T>
void store(std::uint64_t* words, T value) {
  words[0] = 0;
  std::memcpy(words, &value, sizeof value);
}

}  // namespace

KeyFormat::KeyFormat(std::vector<Type> types) : types_(std::move(types)), offsets_(types_.size()) {
  const auto place = [&](bool text) {
    for (std::size_t i = 0; i < types_.size(); ++i) {
      if ((types_[i].kind() == Type::text) != text) continue;
      offsets_[i] = width_;
      width_ +=
          visit_kind(types_[i].kind(), []<class T>(std::type_identity<T>) { return words_in<T>; });
    }
  };
  place(false);
  nulls_begin_ = width_;
  if (types_.size() != 1 || width_ != 1) width_ += (types_.size() + 63) / 64;
  text_begin_ = width_;
  place(true);
}

KeyFormat::Packed KeyFormat::pack(const Batch& keys) const {
  const std::size_t rows = keys.rows;
  const std::size_t width = width_;
  Packed packed{Buffer<std::uint64_t>(rows * width), Buffer<std::uint64_t>(rows)};
  std::uint64_t* words = packed.words.data();
  for (std::size_t word = nulls_begin_; word < text_begin_; ++word) {
    for (std::size_t row = 0; row < rows; ++row) words[row * width + word] = 0;
  }
  for (std::size_t column = 0; column < types_.size(); ++column) {
    visit_kind(types_[column].kind(), [&]<class T>(std::type_identity<T>) {
      const T* values = keys[column].values<T>().data();
      std::uint64_t* to = words + offsets_[column];
      for (std::size_t row = 0; row < rows; ++row) store(to + row * width, canonical(values[row]));
      const std::span<const bool> nulls = keys[column].nulls();
      for (std::size_t row = 0; row < nulls.size() && !exact(); ++row) {
        if (!nulls[row]) continue;
        store(to + row * width, T{});
        words[row * width + nulls_begin_ + column / 64] |= std::uint64_t{1} << column % 64;
      }
    });
  }

  std::uint64_t* hashes = packed.hashes.data();
  for (std::size_t row = 0; row < rows; ++row) hashes[row] = mix(words[row * width]);
  for (std::size_t word = 1; word < text_begin_; ++word) {
    for (std::size_t row = 0; row < rows; ++row) {
      hashes[row] = mix(hashes[row] + words[row * width + word]);
    }
  }
  for (std::size_t word = text_begin_; word < width; word += text_words) {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string_view text = text_at(words + row * width + word);
      hashes[row] = mix(hashes[row] + std::hash<std::string_view>()(text));
    }
  }
  return packed;
}

Batch KeyFormat::unpack(std::span<const std::uint64_t> words) const {
  Batch keys{{}, words.size() / width_};
  for (std::size_t column = 0; column < types_.size(); ++column) {
    Column& values = keys.columns.emplace_back(types_[column], keys.rows);
    visit_kind(types_[column].kind(), [&]<class T>(std::type_identity<T>) {
      T* to = values.writable<T>().data();
      for (std::size_t row = 0; row < keys.rows; ++row) {
        std::memcpy(static_cast<void*>(to + row), &words[row * width_ + offsets_[column]],
                    sizeof(T));
      }
    });
    for (std::size_t row = 0; row < keys.rows && !exact(); ++row) {
      if ((words[row * width_ + nulls_begin_ + column / 64] >> column % 64 & 1U) != 0) {
        values.writable_nulls()[row] = true;
      }
    }
  }
  return keys;
}

void KeyFormat::own_text(std::uint64_t* key, TextStore& text_store) const {
  for (std::size_t word = text_begin_; word < width_; word += text_words) {
    store(key + word, text_store.add(text_at(key + word)));
  }
}

Buffer<HashSlot> free_slots(std::size_t keys) {
  Buffer<HashSlot> slots(std::bit_ceil(2 * keys + 1));
  std::fill(slots.begin(), slots.end(), HashSlot{0, no_row});
  return slots;
}

}  // namespace codims
