#include <fmt/core.h>

#include <codims/buffer.hpp>
#include <codims/column.hpp>
#include <codims/error.hpp>
#include <cstring>
#include <utility>

namespace codims {
namespace {

std::size_t element_size(Type::Kind kind) {
  return visit_kind(kind, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

template <class T>
void gather(const T* from, std::span<const Row> rows, T* to) {
  for (std::size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
}

// Text points into the value, so the value must outlive the element.
template <class T>
T element_of(const Value& value) {
  if (value.is_null()) return T{};
  if constexpr (std::is_same_v<T, bool>) return value.boolean();
  if constexpr (std::is_same_v<T, std::int64_t>) return value.integer();
  if constexpr (std::is_same_v<T, double>) return value.real();
  if constexpr (std::is_same_v<T, std::string_view>) return value.text();
  if constexpr (std::is_same_v<T, Vec3>) return value.vec3();
  if constexpr (std::is_same_v<T, Handle>) return value.handle();
}

bool needs_storage(const Type& type) {
  return type.kind() == Type::text || type.kind() == Type::handle;
}

}  // namespace

// Flat, so that a column copied through many rounds of a loop builds no chain. A list that other
// columns share is copied before it grows.
struct Column::Retained {
  std::vector<std::shared_ptr<const void>> storage;
  std::size_t distinct = 0;  // the size when repeats were last removed

  void remove_repeats() {
    std::sort(storage.begin(), storage.end(), std::owner_less<>());
    const auto same = [](const auto& a, const auto& b) { return !a.owner_before(b); };
    storage.erase(std::unique(storage.begin(), storage.end(), same), storage.end());
    distinct = storage.size();
  }
};

Column::Column(Type type, std::size_t size)
    : type_(std::move(type)), size_(size), elements_(allocate(size, element_size(type_.kind()))) {}

void* Column::elements(Type::Kind wanted) const {
  const Type::Kind held = type_.kind() == Type::any ? Type::boolean : type_.kind();
  if (held != wanted) {
    throw Error(ErrorKind::internal, fmt::format("a column of type {} was used as {}", type_.name(),
                                                 Type(wanted).name()));
  }
  return elements_.get();
}

Column Column::repeat(const Type& type, const Value& value, std::size_t size) {
  Column column(type, size);
  const auto kept = std::make_shared<const Value>(value);
  visit_kind(type.kind(), [&]<class T>(std::type_identity<T>) {
    std::fill_n(column.writable<T>().data(), size, element_of<T>(*kept));
  });
  if (needs_storage(type)) column.retain(kept);
  if (value.is_null()) std::fill_n(column.writable_nulls().data(), size, true);
  return column;
}

Column Column::concatenate(const Type& type, std::span<const Column> parts) {
  if (parts.size() == 1) return parts[0];
  std::size_t size = 0;
  for (const Column& part : parts) size += part.size_;
  Column whole(type, size);
  const std::size_t width = element_size(type.kind());
  std::size_t row = 0;
  for (const Column& part : parts) {
    if (part.size_ == 0) continue;
    const Type::Kind held = type.kind() == Type::any ? Type::boolean : type.kind();
    std::memcpy(whole.elements_.get() + row * width, part.elements(held), part.size_ * width);
    if (part.nulls_) std::copy_n(part.nulls_.get(), part.size_, &whole.writable_nulls()[row]);
    whole.retain_storage_of(part);
    row += part.size_;
  }
  return whole;
}

std::span<bool> Column::writable_nulls() {
  if (!nulls_) {
    const Buffer<bool> flags(size_);
    std::fill(flags.begin(), flags.end(), false);
    nulls_ = {flags.owner(), flags.data()};
  }
  return {nulls_.get(), size_};
}

void Column::retain(std::shared_ptr<const void> storage) {
  if (!retained_) {
    retained_ = std::make_shared<Retained>();
  } else if (retained_.use_count() > 1) {
    retained_ = std::make_shared<Retained>(*retained_);
  }
  retained_->storage.push_back(std::move(storage));
  if (retained_->storage.size() > 2 * retained_->distinct + 4) retained_->remove_repeats();
}

void Column::retain_storage_of(const Column& other) {
  if (!other.retained_ || other.retained_ == retained_) return;
  if (!retained_) {
    retained_ = other.retained_;
    return;
  }
  for (const auto& storage : other.retained_->storage) retain(storage);
}

Value Column::get(std::size_t row) const {
  if (is_null(row)) return {};
  return visit_kind(type_.kind(),
                    [&]<class T>(std::type_identity<T>) { return Value(values<T>()[row]); });
}

Column Column::slice(std::size_t begin, std::size_t count) const {
  if (!elements_) return {};
  Column part = *this;
  part.size_ = count;
  if (begin == 0) return part;
  part.elements_ = {elements_, elements_.get() + begin * element_size(type_.kind())};
  if (nulls_) part.nulls_ = {nulls_, nulls_.get() + begin};
  return part;
}

Column Column::take(std::span<const Row> rows) const {
  if (!elements_) return {};
  Column taken(type_, rows.size());
  visit_kind(type_.kind(), [&]<class T>(std::type_identity<T>) {
    gather(values<T>().data(), rows, taken.writable<T>().data());
  });
  if (nulls_) gather(nulls_.get(), rows, taken.writable_nulls().data());
  taken.retained_ = retained_;
  return taken;
}

Column Column::take_or_null(std::span<const Row> rows) const {
  Column taken(type_, rows.size());
  const std::span<bool> missing = taken.writable_nulls();
  visit_kind(type_.kind(), [&]<class T>(std::type_identity<T>) {
    const std::span<const T> from = values<T>();
    const std::span<T> to = taken.writable<T>();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      missing[i] = rows[i] == no_row || is_null(rows[i]);
      to[i] = missing[i] ? T{} : from[rows[i]];
    }
  });
  taken.retained_ = retained_;
  return taken;
}

void Column::scatter(std::span<const Row> rows, const Column& from) {
  visit_kind(type_.kind(), [&]<class T>(std::type_identity<T>) {
    const std::span<const T> source = from.values<T>();
    const std::span<T> to = writable<T>();
    for (std::size_t i = 0; i < rows.size(); ++i) to[rows[i]] = source[i];
  });
  if (nulls_ || from.nulls_) {
    const std::span<bool> missing = writable_nulls();
    for (std::size_t i = 0; i < rows.size(); ++i) missing[rows[i]] = from.is_null(i);
  }
  retain_storage_of(from);
}

Column ColumnBuilder::finish() {
  const auto kept = std::make_shared<const std::vector<Value>>(std::exchange(values_, {}));
  Column column(type_, kept->size());
  visit_kind(type_.kind(), [&]<class T>(std::type_identity<T>) {
    std::transform(kept->begin(), kept->end(), column.writable<T>().begin(), element_of<T>);
  });
  for (std::size_t row = 0; row < kept->size(); ++row) {
    if ((*kept)[row].is_null()) column.writable_nulls()[row] = true;
  }
  if (needs_storage(type_)) column.retain(kept);
  return column;
}

std::string_view TextStore::add(std::string_view text) {
  if (text.size() > free_.size()) {
    const std::size_t growing = std::size_t{256} << std::min<std::size_t>(blocks_.size(), 10);
    const Buffer<char> block(std::max(text.size(), growing));
    blocks_.push_back(block.owner());
    free_ = block.span();
  }
  const std::string_view copy(free_.data(), text.size());
  std::copy(text.begin(), text.end(), free_.data());
  free_ = free_.subspan(text.size());
  return copy;
}

}  // namespace codims
