#include "wrappers/polylines/point_array.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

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

std::string_view bytes_in(const Array& values) {
  return bytes_of(std::span(values.data.get(), values.size() * scalar_size(values.type)));
}

template <class Code>
Array expanded(std::span<const std::uint32_t> codes, std::span<const Row> ends) {
  const Buffer<Code> out(ends.empty() ? 0 : ends.back());
  for (std::size_t i = 0; i < codes.size(); ++i) {
    std::fill(&out[i == 0 ? 0 : ends[i - 1]], &out[ends[i]], static_cast<Code>(codes[i]));
  }
  return Array::of(out);
}

}  // namespace

Array packed(const Column& column) {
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

std::uint32_t Labels::code(std::string_view text) {
  if (const auto known = codes_.find(text); known != codes_.end()) return known->second;
  const auto code = static_cast<std::uint32_t>(texts_.size());
  const std::string& kept = texts_.emplace_back(std::string(text) + '\0');
  codes_.emplace(std::string_view(kept).substr(0, text.size()), code);
  return code;
}

PointArray::PointArray(const std::string& output_path, Field field)
    : field_(std::move(field)), spool_(output_path), stretches_{{ScalarType::uint8, 0}} {}

void PointArray::append(const Array& values) {
  if (values.type > stretches_.back().type) stretches_.push_back({values.type, 0});
  const Array stored = widened(values, stretches_.back().type);
  spool_.append(bytes_in(stored));
  stretches_.back().bytes += bytes_in(stored).size();
}

void PointArray::append_codes(std::span<const std::uint32_t> codes, std::span<const Row> ends) {
  append(labels_.size() <= UINT8_MAX ? expanded<std::uint8_t>(codes, ends)
                                     : expanded<std::int32_t>(codes, ends));
}

void PointArray::write(AppendedFile& file, pugi::xml_node point_data) const {
  const ScalarType type = stretches_.back().type;
  file.begin_array(point_data, field_.name, vtk_type_name(type), field_.type == Type::vec3 ? 3 : 1);
  const Buffer<std::byte> block(256 << 10);
  std::size_t at = 0;
  for (const Stretch& stretch : stretches_) {
    for (const std::size_t end = at + stretch.bytes; at < end;) {
      const std::size_t size = std::min(block.size(), end - at);
      spool_.read(std::exchange(at, at + size), block.data(), size);
      file.write(bytes_in(
          widened({stretch.type, 1, size / scalar_size(stretch.type), block.owner()}, type)));
    }
  }
}

}  // namespace codims::polylines
