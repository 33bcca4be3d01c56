#include "apps/python/gathered_rows.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <bit>
#include <cmath>
#include <codims/error.hpp>
#include <codims/image.hpp>
#include <codims/memory.hpp>
#include <codims/surface.hpp>

namespace codims::python {
namespace {

constexpr std::size_t most_small_bytes = 1 << 20;

Type gathered_type(const Type& type) {
  if (type == Type::any) return Type::real;
  const bool is_kept = type.kind() != Type::handle || type.name() == Image::handle_name ||
                       type.name() == Surface::handle_name;
  return is_kept ? type : Type::text;
}

}  // namespace

GrowingBytes::~GrowingBytes() {
  if (mapped_ != nullptr) munmap(mapped_, mapped_size_);
}

std::byte* GrowingBytes::extend_bytes(std::size_t count) {
  const std::size_t wanted = size_ + count;
  if (wanted <= most_small_bytes) {
    small_.resize(wanted);
  } else if (wanted > mapped_size_) {
    const std::size_t length = std::bit_ceil(wanted);
    void* place = mapped_ != nullptr ? mremap(mapped_, mapped_size_, length, MREMAP_MAYMOVE)
                                     : mmap(nullptr, length, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (place == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
      throw Error(ErrorKind::resource,
                  fmt::format("the system refused {} for the result", format_bytes(length)),
                  "read it in batches");
    }
    madvise(place, length, MADV_HUGEPAGE);
    mapped_ = static_cast<std::byte*>(place);
    mapped_size_ = length;
    std::copy(small_.begin(), small_.end(), mapped_);
    small_ = std::vector<std::byte>();
  }
  return data() + std::exchange(size_, wanted);
}

GatheredColumn::GatheredColumn(Field given) : field(std::move(given)) {
  field.type = gathered_type(field.type);
}

void GatheredColumn::append(const Column& column) {
  switch (field.type.kind()) {
    case Type::boolean: append_elements(column, false); break;
    case Type::integer: append_elements<std::int64_t>(column, 0); break;
    case Type::vec3: append_elements(column, Vec3{NAN, NAN, NAN}); break;
    case Type::text: append_words(column); break;
    case Type::handle:
      for (std::size_t row = 0; row < column.size(); ++row) objects.push_back(column.get(row));
      break;
    default:
      append_elements<double>(
          column.type() == Type::any ? Column::repeat(Type::real, {}, column.size()) : column, NAN);
  }
  rows_ += column.size();
}

template <class T>
void GatheredColumn::append_elements(const Column& column, T under_null) {
  const std::span<T> out = values->extend<T>(column.size());
  std::copy_n(column.values<T>().data(), out.size(), out.data());
  const std::span<const bool> is_null = column.nulls();
  for (std::size_t row = 0; row < is_null.size(); ++row) {
    if (is_null[row]) out[row] = under_null;
  }
  if constexpr (std::is_integral_v<T>) append_nulls(column);
}

void GatheredColumn::append_nulls(const Column& column) {
  const std::span<const bool> is_null = column.nulls();
  if (!nulls) {
    if (std::find(is_null.begin(), is_null.end(), true) == is_null.end()) return;
    nulls = std::make_shared<GrowingBytes>();
    nulls->extend<bool>(rows_);
  }
  std::copy(is_null.begin(), is_null.end(), nulls->extend<bool>(column.size()).begin());
}

void GatheredColumn::append_words(const Column& column) {
  const auto position_of = [this](std::string_view word) {
    if (const auto known = positions_.find(word); known != positions_.end()) return known->second;
    const auto position = static_cast<std::int32_t>(words.size());
    positions_.emplace(words.emplace_back(word), position);
    return position;
  };
  const std::span<std::int32_t> out = values->extend<std::int32_t>(column.size());
  const bool is_text = column.type() == Type::text;
  for (std::size_t row = 0; row < out.size(); ++row) {
    out[row] = column.is_null(row) ? -1
               : is_text           ? position_of(column.values<std::string_view>()[row])
                                   : position_of(column.get(row).to_string());
  }
}

}  // namespace codims::python
