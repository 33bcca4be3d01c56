#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <array>
#include <codims/array.hpp>
#include <codims/error.hpp>

namespace codims {
namespace {

template <class To>
Array converted(const Array& array) {
  const Buffer<To> to(array.size());
  visit_scalar(array.type, [&]<class From>(std::type_identity<From>) {
    const From* from = array.values<From>().data();
    const std::size_t chunk = 1 << 16;
    tbb::parallel_for(std::size_t{0}, to.size(), chunk, [&](std::size_t begin) {
      const std::size_t end = std::min(begin + chunk, to.size());
      for (std::size_t i = begin; i < end; ++i) to[i] = static_cast<To>(from[i]);
    });
  });
  return Array::of(to, array.components);
}

}  // namespace

std::string_view scalar_name(ScalarType type) {
  constexpr std::array names{"int8",   "uint8", "int16",  "uint16",  "int32",
                             "uint32", "int64", "uint64", "float32", "float64"};
  return names.at(static_cast<std::size_t>(type));
}

std::size_t scalar_size(ScalarType type) {
  return visit_scalar(type, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

Array Array::as(ScalarType real_type) const {
  if (type == real_type) return *this;
  Array result =
      real_type == ScalarType::float32 ? converted<float>(*this) : converted<double>(*this);
  result.expect(real_type);
  return result;
}

void Array::expect(ScalarType wanted) const {
  if (type == wanted || tuples == 0) return;
  throw Error(ErrorKind::internal,
              fmt::format("an array of {} was used as {}", scalar_name(type), scalar_name(wanted)));
}

}  // namespace codims
