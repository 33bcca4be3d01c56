#include "operators/functions/membership.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "operators/functions/families.hpp"
#include "operators/functions/order.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

// Up to this many items, comparing with each in a vector loop beats hashing.
constexpr std::size_t short_list = 8;

std::uint64_t hash_of(Integer value) { return static_cast<std::uint64_t>(value); }
std::uint64_t hash_of(Text value) { return std::hash<Text>{}(value); }
std::uint64_t hash_of(double value) {
  // Both zeros are equal, and so are all NaNs.
  return value == 0 || std::isnan(value) ? 0 : std::bit_cast<std::uint64_t>(value);
}

// Open addressing in a table that is mostly empty, so that a miss is one predictable probe.
template <class T>
class ItemSet {
 public:
  explicit ItemSet(Column items)
      : items_(std::move(items)),
        values_(items_.values<T>()),
        slots_(std::bit_ceil(8 * values_.size()), no_row),
        shift_(64 - std::countr_zero(slots_.size())) {
    for (Row item = 0; item < values_.size(); ++item) {
      if (items_.is_null(item)) {
        has_null_ = true;
      } else {
        slots_[slot_of(values_[item])] = item;
      }
    }
  }

  bool contains(T value) const { return slots_[slot_of(value)] != no_row; }
  bool has_null() const { return has_null_; }

 private:
  std::size_t slot_of(T value) const {
    std::size_t slot = hash_of(value) * 0x9e3779b97f4a7c15U >> shift_;
    while (slots_[slot] != no_row && !same(values_[slots_[slot]], value)) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slot;
  }

  Column items_;
  std::span<const T> values_;
  std::vector<Row> slots_;
  int shift_;
  bool has_null_ = false;
};

template <class T>
Column in_set(const Batch& in, const ItemSet<T>& items) {
  Column result = map_rows(in, [&](T value) { return items.contains(value); });
  if (in[0].nulls().empty() && !items.has_null()) return result;
  const auto found = result.values<bool>();
  const auto nulls = result.writable_nulls();
  for (std::size_t row = 0; row < in.rows; ++row) {
    nulls[row] = in[0].is_null(row) || (items.has_null() && !found[row]);
  }
  return result;
}

template <class T>
CODIMS_VECTOR_LOOP void note_matches(std::size_t rows, const T* values, const T* items,
                                     std::uint8_t* __restrict found) noexcept {
  for (std::size_t row = 0; row < rows; ++row) found[row] |= same(values[row], items[row]) ? 1 : 0;
}

template <class T>
Column in_list(const Batch& in) {
  Column result = Column::repeat(Type::boolean, false, in.rows);
  const auto found = result.writable<bool>();
  const T* values = in[0].values<T>().data();
  std::span<bool> nulls;
  for (const Column& item : std::span(in.columns).subspan(1)) {
    const T* items = item.values<T>().data();
    if (item.nulls().empty()) {
      note_matches(in.rows, values, items, reinterpret_cast<std::uint8_t*>(found.data()));
      continue;
    }
    nulls = result.writable_nulls();
    for (std::size_t row = 0; row < in.rows; ++row) {
      (item.is_null(row) ? nulls[row] : found[row]) |=
          item.is_null(row) || same(values[row], items[row]);
    }
  }
  if (!in[0].nulls().empty()) nulls = result.writable_nulls();
  for (std::size_t row = 0; row < nulls.size(); ++row) {
    nulls[row] = in[0].is_null(row) || (nulls[row] && !found[row]);
  }
  return result;
}

template <class T>
Kernel create_in(const Expr& call, Runtime& /*runtime*/) {
  if (!has_hashed_list(call)) return in_list<T>;
  ColumnBuilder items(kind_of<T>());
  for (const Expr& item : std::span(call.arguments).subspan(1)) items.append(item.value);
  return [set = ItemSet<T>(items.finish())](const Batch& in) { return in_set(in, set); };
}

template <class T>
void add_in(Registry& registry) {
  ScalarProgram program;
  program.result = Type::boolean;
  program.create = create_in<T>;
  declare(registry,
          {.names = {"in"},
           .arguments = {"value", "item"},
           .summary = "Whether the value equals one of the items. NULL if only a NULL could match.",
           .cost_ns = std::is_same_v<T, Text> ? 10.0 : 2.0,
           .sees_nulls = true,
           .variadic = true},
          {kind_of<T>(), kind_of<T>()}, std::move(program));
}

}  // namespace

bool has_hashed_list(const Expr& call) {
  return call.is_call_to("in") && call.arguments.size() - 1 > short_list &&
         std::all_of(call.arguments.begin() + 1, call.arguments.end(),
                     [](const Expr& item) { return item.kind == Expr::Kind::constant; });
}

void add_membership(Registry& registry) {
  add_in<Integer>(registry);
  add_in<double>(registry);
  add_in<Text>(registry);
}

}  // namespace codims::functions
