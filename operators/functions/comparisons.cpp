#include <algorithm>

#include "operators/functions/families.hpp"
#include "operators/functions/order.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

template <class T>
constexpr bool plain = std::is_arithmetic_v<T>;

template <class T>
constexpr auto equal = [](T a, T b) noexcept(plain<T>) { return same(a, b); };
template <class T>
constexpr auto unequal = [](T a, T b) noexcept(plain<T>) { return !same(a, b); };

template <class T>
Column distinct(const Batch& in) {
  Column result = map_rows(in, unequal<T>);
  if (in[0].nulls().empty() && in[1].nulls().empty()) return result;
  const auto out = result.writable<bool>();
  for (std::size_t row = 0; row < in.rows; ++row) {
    const bool first = in[0].is_null(row);
    const bool second = in[1].is_null(row);
    if (first || second) out[row] = first != second;
  }
  return result;
}

template <class T>
Column null_if_equal(const Batch& in) {
  Column result = Column::of(in[0].values<T>());
  result.retain_storage_of(in[0]);
  const Column differ = distinct<T>(in);
  const auto keep = differ.values<bool>();
  const auto nulls = result.writable_nulls();
  for (std::size_t row = 0; row < in.rows; ++row) nulls[row] = !keep[row] || in[0].is_null(row);
  return result;
}

template <class T, bool Greatest>
Column extreme(const Batch& in) {
  Column result = Column::of(in[0].values<T>());
  const auto out = result.writable<T>();
  for (const Column& column : in.columns) {
    const auto values = column.values<T>();
    for (std::size_t row = 0; row < out.size(); ++row) {
      const T best = out[row];
      const T value = values[row];
      out[row] = (Greatest ? before(best, value) : before(value, best)) ? value : best;
    }
    result.retain_storage_of(column);
  }
  return result;
}

template <class T, bool Greatest>
Column extreme_of_known(const Batch& in) {
  Column result = Column::repeat(kind_of<T>(), {}, in.rows);
  const auto out = result.writable<T>();
  const auto missing = result.writable_nulls();
  for (const Column& column : in.columns) {
    const auto values = column.values<T>();
    for (std::size_t row = 0; row < out.size(); ++row) {
      if (column.is_null(row)) continue;
      if (missing[row] ||
          (Greatest ? before(out[row], values[row]) : before(values[row], out[row])))
        out[row] = values[row];
      missing[row] = false;
    }
    result.retain_storage_of(column);
  }
  return result;
}

Column is_null(const Batch& in) {
  if (in[0].nulls().empty()) return Column::repeat(Type::boolean, false, in.rows);
  return Column::of(in[0].nulls());
}

template <class T>
void add_equality(Registry& registry, double cost) {
  constexpr Type::Kind kind = kind_of<T>();
  add_rowwise(registry, {{"="}, {"a", "b"}, "Whether a equals b.", cost}, equal<T>);
  add_rowwise(registry, {{"<>"}, {"a", "b"}, "Whether a differs from b.", cost}, unequal<T>);
  declare(registry,
          {.names = {"is distinct from"},
           .arguments = {"a", "b"},
           .summary = "Whether a differs from b, with NULL as one more value.",
           .cost_ns = cost + 0.5,
           .sees_nulls = true},
          {kind, kind}, Type::boolean, distinct<T>);
  declare(registry,
          {.names = {"nullif"},
           .arguments = {"a", "b"},
           .summary = "NULL if a equals b, and otherwise a.",
           .cost_ns = cost + 1,
           .sees_nulls = true},
          {kind, kind}, kind, null_if_equal<T>);
}

template <class T>
void add_order(Registry& registry, double cost) {
  constexpr Type::Kind kind = kind_of<T>();
  add_equality<T>(registry, cost);
  add_rowwise(registry, {{"<"}, {"a", "b"}, "Whether a is less than b.", cost},
              [](T a, T b) noexcept(plain<T>) { return before(a, b); });
  add_rowwise(registry, {{"<="}, {"a", "b"}, "Whether a is at most b.", cost},
              [](T a, T b) noexcept(plain<T>) { return !before(b, a); });
  add_rowwise(registry, {{">"}, {"a", "b"}, "Whether a is greater than b.", cost},
              [](T a, T b) noexcept(plain<T>) { return before(b, a); });
  add_rowwise(registry, {{">="}, {"a", "b"}, "Whether a is at least b.", cost},
              [](T a, T b) noexcept(plain<T>) { return !before(a, b); });
  declare(registry,
          {.names = {"min"},
           .arguments = {"a", "b"},
           .summary = "The smallest of two or more values. NULL if any is NULL.",
           .cost_ns = 2 * cost,
           .variadic = true},
          {kind, kind}, kind, extreme<T, false>);
  declare(registry,
          {.names = {"max"},
           .arguments = {"a", "b"},
           .summary = "The largest of two or more values. NULL if any is NULL.",
           .cost_ns = 2 * cost,
           .variadic = true},
          {kind, kind}, kind, extreme<T, true>);
  declare(registry,
          {.names = {"least"},
           .arguments = {"a", "b"},
           .summary = "The smallest of two or more values, leaving out NULL.",
           .cost_ns = 4 * cost,
           .sees_nulls = true,
           .variadic = true},
          {kind, kind}, kind, extreme_of_known<T, false>);
  declare(registry,
          {.names = {"greatest"},
           .arguments = {"a", "b"},
           .summary = "The largest of two or more values, leaving out NULL.",
           .cost_ns = 4 * cost,
           .sees_nulls = true,
           .variadic = true},
          {kind, kind}, kind, extreme_of_known<T, true>);
}

}  // namespace

void add_comparisons(Registry& registry) {
  add_order<Integer>(registry, 0.3);
  add_order<double>(registry, 0.3);
  add_order<Text>(registry, 4);
  add_equality<bool>(registry, 0.1);
  add_equality<Vec3>(registry, 1.5);
  // The compiler vectorizes the comparison, but not a plain negation.
  declare(registry, {{"not"}, {"a"}, "Whether a is false.", 0.1}, {Type::boolean}, Type::boolean,
          [](const Batch& in) {
            return map_rows({{in[0], Column::repeat(Type::boolean, false, in.rows)}, in.rows},
                            equal<bool>);
          });
  declare(registry,
          {.names = {"is null"},
           .arguments = {"a"},
           .summary = "Whether a is NULL.",
           .cost_ns = 0.1,
           .sees_nulls = true},
          {Type::any}, Type::boolean, is_null);
}

}  // namespace codims::functions
