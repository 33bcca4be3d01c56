#pragma once

#include <codims/batch.hpp>
#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace codims::python {

// Bytes that stay in one piece as they grow. Once large they move by their pages, so a result of
// unknown size is written once and never takes twice its memory.
class GrowingBytes {
 public:
  GrowingBytes() = default;
  GrowingBytes(const GrowingBytes&) = delete;
  GrowingBytes& operator=(const GrowingBytes&) = delete;
  ~GrowingBytes();

  // The new values start as zeros, and stay in place until the next call.
  template <class T>
  std::span<T> extend(std::size_t count) {
    return {reinterpret_cast<T*>(extend_bytes(count * sizeof(T))), count};
  }

  std::byte* data() { return mapped_ != nullptr ? mapped_ : small_.data(); }
  std::size_t size() const { return size_; }

 private:
  std::byte* extend_bytes(std::size_t count);

  std::vector<std::byte> small_;
  std::byte* mapped_ = nullptr;
  std::size_t mapped_size_ = 0;
  std::size_t size_ = 0;
};

// One column of a result, laid out as NumPy wants it.
class GatheredColumn {
 public:
  explicit GatheredColumn(Field given);

  void append(const Column& column);

  // Pictures and surfaces keep their type. Any other handle is the TEXT that describes it, and a
  // bare NULL is REAL.
  Field field;

  // NULL is NaN in a REAL or VEC3. TEXT is an int32 position in `words`, or -1 for NULL.
  std::shared_ptr<GrowingBytes> values = std::make_shared<GrowingBytes>();
  std::shared_ptr<GrowingBytes> nulls;  // of an INTEGER or BOOLEAN that has any
  std::deque<std::string> words;
  std::vector<Value> objects;

 private:
  template <class T>
  void append_elements(const Column& column, T under_null);
  void append_nulls(const Column& column);
  void append_words(const Column& column);

  std::size_t rows_ = 0;
  std::unordered_map<std::string_view, std::int32_t> positions_;
};

// A deque, because a column must stay where it is.
using GatheredRows = std::deque<GatheredColumn>;

}  // namespace codims::python
