#pragma once

#include <codims/array.hpp>
#include <codims/column.hpp>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "wrappers/polylines/appended_file.hpp"
#include "wrappers/sinks/spool.hpp"

namespace codims::polylines {

// Some values of an array, compressed. The steps, times and statuses of paths repeat so much that
// they take almost no room.
struct Packed {
  struct Header {
    ScalarType type = ScalarType::uint8;
    int size = 0;  // these two are in bytes
    int packed_size = 0;
  };

  Header header;
  std::string bytes;
};

// A column of numbers, booleans or vectors, in the smallest usual type that holds it. NULL is NaN.
Packed packed(const Column& column);

// Numbers texts in the order in which they first occur.
class Labels {
 public:
  std::uint32_t code(std::string_view text);
  std::size_t size() const { return texts_.size(); }

  // With the zero byte that ends a string in VTK.
  std::string_view terminated(std::size_t code) const {
    return {texts_[code].c_str(), texts_[code].find('\0') + 1};
  }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, std::uint32_t> codes_;
};

// One array of point data, which waits on disk until the points have been written. Its type widens
// as the values require.
class PointArray {
 public:
  PointArray(const std::string& output_path, Field field);

  const Field& field() const { return field_; }
  Labels& labels() { return labels_; }

  void append(const Packed& values);
  void append_codes(std::span<const std::uint32_t> codes, std::span<const Row> ends);

  void write(AppendedFile& file, pugi::xml_node point_data) const;

 private:
  Field field_;
  Spool spool_;
  ScalarType type_ = ScalarType::uint8;  // the widest so far
  Labels labels_;
};

}  // namespace codims::polylines
