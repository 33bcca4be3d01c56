#include "operators/compact.hpp"

namespace codims {
namespace {

template <class T, class Own>
Column with_each_owned(const Column& column, Own own) {
  Column copy(column.type(), column.size());
  const std::span<const T> from = column.values<T>();
  const std::span<T> to = copy.writable<T>();
  for (std::size_t row = 0; row < to.size(); ++row) {
    if (column.is_null(row)) copy.writable_nulls()[row] = true;
    to[row] = column.is_null(row) ? T{} : own(copy, from[row]);
  }
  return copy;
}

}  // namespace

Batch compacted(Batch rows) {
  for (Column& column : rows.columns) {
    if (column.type().kind() == Type::text) {
      const auto store = std::make_shared<TextStore>();
      column = with_each_owned<std::string_view>(
          column, [&](Column&, std::string_view text) { return store->add(text); });
      column.retain(store);
    } else if (column.type().kind() == Type::handle) {
      column = with_each_owned<Handle>(column, [](Column& copy, Handle handle) {
        copy.retain(handle.object->shared_from_this());
        return handle;
      });
    }
  }
  return rows;
}

}  // namespace codims
