#include "wrappers/polylines/point_array.hpp"

#include <lz4.h>

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <utility>

#include "wrappers/reading.hpp"
#include "wrappers/sinks/flat_columns.hpp"

namespace codims::polylines {
namespace {

// Shares the column's elements, which are made of T.
template <class T, class Element>
Array viewed(const Column& column) {
  const auto* elements = reinterpret_cast<const std::byte*>(column.values<Element>().data());
  return {scalar_type_of<T>(),
          sizeof(Element) / sizeof(T),
          column.size(),
          {std::make_shared<Column>(column), elements}};
}

template <class To, class From>
Array converted(std::span<const From> values) {
  const Buffer<To> out(values.size());
  std::transform(values.begin(), values.end(), out.begin(), [](From value) {
    if constexpr (std::is_same_v<To, double>)
      return exact_real(value);
    else
      return static_cast<To>(value);
  });
  return Array::of(out);
}

Array widened(const Array& values, ScalarType type) {
  if (values.type == type) return values;
  const auto from = [type](auto span) {
    return type == ScalarType::int32   ? converted<std::int32_t>(span)
           : type == ScalarType::int64 ? converted<std::int64_t>(span)
                                       : converted<double>(span);
  };
  return values.type == ScalarType::uint8   ? from(values.values<std::uint8_t>())
         : values.type == ScalarType::int32 ? from(values.values<std::int32_t>())
                                            : from(values.values<std::int64_t>());
}

template <class Code>
Array expanded(std::span<const std::uint32_t> codes, std::span<const Row> ends) {
  const Buffer<Code> out(ends.empty() ? 0 : ends.back());
  for (std::size_t i = 0; i < codes.size(); ++i) {
    std::fill(&out[i == 0 ? 0 : ends[i - 1]], &out[ends[i]], static_cast<Code>(codes[i]));
  }
  return Array::of(out);
}

Array narrowest(const Column& column) {
  const std::vector<FlatColumn> parts = flat_columns({{column}, column.size()});
  if (parts[0].has_null(column.size())) {
    const Buffer<double> out(column.size() * parts.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i] = parts[i % parts.size()].real_at(i / parts.size());
    }
    return Array::of(out, parts.size());
  }
  switch (column.type().kind()) {
    case Type::real: return viewed<double, double>(column);
    case Type::vec3: return viewed<double, Vec3>(column);
    case Type::boolean: return viewed<std::uint8_t, bool>(column);
    default: break;
  }
  const auto values = column.values<std::int64_t>();
  std::uint64_t high_bits = 0;
  for (const std::int64_t value : values) {
    high_bits |= (static_cast<std::uint64_t>(value) + (std::uint64_t{1} << 31)) >> 32;
  }
  return high_bits == 0 ? converted<std::int32_t>(values)
                        : viewed<std::int64_t, std::int64_t>(column);
}

Packed compressed(const Array& values) {
  const std::string_view bytes = bytes_of_array(values);
  if (bytes.size() > LZ4_MAX_INPUT_SIZE) throw Error(ErrorKind::internal, "a batch is too large");
  const auto size = static_cast<int>(bytes.size());
  const int room = LZ4_compressBound(size);
  const Buffer<char> out(room);
  const int packed_size = LZ4_compress_default(bytes.data(), out.data(), size, room);
  return {{values.type, size, packed_size}, std::string(out.data(), packed_size)};
}

}  // namespace

Packed packed(const Column& column) { return compressed(narrowest(column)); }

std::uint32_t Labels::code(std::string_view text) {
  if (const auto known = codes_.find(text); known != codes_.end()) return known->second;
  const auto code = static_cast<std::uint32_t>(texts_.size());
  const std::string& kept = texts_.emplace_back(std::string(text) + '\0');
  codes_.emplace(std::string_view(kept).substr(0, text.size()), code);
  return code;
}

PointArray::PointArray(const std::string& output_path, Field field)
    : field_(std::move(field)), spool_(output_path) {}

void PointArray::append(const Packed& values) {
  type_ = std::max(type_, values.header.type);
  spool_.append_value(values.header);
  spool_.append(values.bytes);
}

void PointArray::append_codes(std::span<const std::uint32_t> codes, std::span<const Row> ends) {
  append(compressed(labels_.size() <= UINT8_MAX ? expanded<std::uint8_t>(codes, ends)
                                                : expanded<std::int32_t>(codes, ends)));
}

void PointArray::write(AppendedFile& file, pugi::xml_node point_data) const {
  file.begin_array(point_data, field_.name, vtk_type_name(type_),
                   field_.type == Type::vec3 ? 3 : 1);
  Packed::Header header;
  for (std::size_t at = 0; at < spool_.size(); at += sizeof header + header.packed_size) {
    spool_.read(at, &header, sizeof header);
    const Buffer<char> stored(header.packed_size);
    spool_.read(at + sizeof header, stored.data(), stored.size());
    const Buffer<char> bytes(header.size);
    if (LZ4_decompress_safe(stored.data(), bytes.data(), header.packed_size, header.size) !=
        header.size) {
      throw Error(ErrorKind::resource, "a temporary file was damaged");
    }
    const Array values{header.type, 1, bytes.size() / scalar_size(header.type), bytes.owner()};
    file.write(bytes_of_array(widened(values, type_)));
  }
}

}  // namespace codims::polylines
