#include "operators/functions/accumulator.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/order.hpp"
#include "operators/functions/rowwise.hpp"

// Aggregates that keep one row of each group.
namespace codims::functions {
namespace {

// An element, or none, that outlives the batch it came from.
template <class T>
class Kept {
 public:
  bool empty() const { return !filled_; }

  T get() const {
    if constexpr (std::is_same_v<T, Handle>) {
      return value_.handle();
    } else {
      return value_;
    }
  }
  void set(T value) {
    value_ = value;
    filled_ = true;
  }

 private:
  std::conditional_t<std::is_same_v<T, Text>, std::string,
                     std::conditional_t<std::is_same_v<T, Handle>, Value, T>>
      value_ = {};
  bool filled_ = false;
};

template <class T>
Column to_column(const Type& type, const CountedVector<Kept<T>>& kept) {
  Column column(type, kept.size());
  const auto out = column.writable<T>();
  const auto text = std::make_shared<TextStore>();
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row].empty()) {
      out[row] = {};
      column.writable_nulls()[row] = true;
      continue;
    }
    out[row] = kept[row].get();
    if constexpr (std::is_same_v<T, Text>) out[row] = text->add(out[row]);
    if constexpr (std::is_same_v<T, Handle>) column.retain(out[row].object->shared_from_this());
  }
  if constexpr (std::is_same_v<T, Text>) column.retain(text);
  return column;
}

// The state of a group is its best row so far, so merging is adding.
template <class T>
class OneValue : public Accumulator {
 public:
  explicit OneValue(Type type) : type_(std::move(type)) {}

  void grow(std::size_t group_count) override { values_.resize(group_count); }
  void merge(std::span<const Row> groups, const Batch& states) override { add(groups, states); }
  Batch states() override { return results(); }
  Batch results() final { return batch_of_one(to_column(type_, values_)); }

 protected:
  Kept<T>* values() { return values_.data(); }

 private:
  Type type_;
  CountedVector<Kept<T>> values_;
};

template <class T, bool Greatest>
class Extreme final : public OneValue<T> {
 public:
  using OneValue<T>::OneValue;

  void add(std::span<const Row> groups, const Batch& rows) override {
    const auto values = rows[0].values<T>();
    const auto nulls = rows[0].nulls();
    Kept<T>* kept = this->values();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (!nulls.empty() && nulls[row]) continue;
      Kept<T>& best = kept[groups[row]];
      const T value = values[row];
      if (best.empty() || (Greatest ? before(best.get(), value) : before(value, best.get()))) {
        best.set(value);
      }
    }
  }
};

template <class T, class Key>
class ValueAtExtreme final : public OneValue<T> {
 public:
  ValueAtExtreme(const Type& type, bool greatest) : OneValue<T>(type), greatest_(greatest) {}

  void grow(std::size_t group_count) override {
    OneValue<T>::grow(group_count);
    keys_.resize(group_count);
  }

  void add(std::span<const Row> groups, const Batch& rows) override {
    const auto values = rows[0].values<T>();
    const auto keys = rows[1].values<Key>();
    const auto nulls = rows[1].nulls();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const Row group = groups[row];
      if ((nulls.empty() || !nulls[row]) && wins(group, keys[row], values[row])) {
        keys_[group].set(keys[row]);
        this->values()[group].set(values[row]);
      }
    }
  }

  Batch states() override {
    Batch batch = this->results();
    batch.columns.push_back(to_column(kind_of<Key>(), keys_));
    return batch;
  }

 private:
  bool wins(Row group, Key key, T value) {
    if (keys_[group].empty()) return true;
    const Key best = keys_[group].get();
    if (same(key, best)) return before(value, this->values()[group].get());
    return before(best, key) == greatest_;
  }

  bool greatest_;
  CountedVector<Kept<Key>> keys_;
};

template <class T>
class SingleValue final : public OneValue<T> {
 public:
  using OneValue<T>::OneValue;

  void grow(std::size_t group_count) override {
    OneValue<T>::grow(group_count);
    row_counts_.resize(group_count);
  }

  void add(std::span<const Row> groups, const Batch& rows) override {
    for (std::size_t row = 0; row < groups.size(); ++row) keep(groups[row], rows[0], row);
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    const auto row_counts = states[1].values<Integer>();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (row_counts[row] > 0) keep(groups[row], states[0], row);
    }
  }

  Batch states() override {
    Batch batch = this->results();
    batch.columns.push_back(Column::of<Integer>(row_counts_));
    return batch;
  }

 private:
  void keep(Row group, const Column& values, std::size_t row) {
    if (++row_counts_[group] > 1) {
      throw Error(ErrorKind::query, "more than one row was found where a single value is needed",
                  "a subquery that stands for a value needs an aggregate or LIMIT 1");
    }
    if (!values.is_null(row)) this->values()[group].set(values.values<T>()[row]);
  }

  CountedVector<Integer> row_counts_;
};

using AccumulatorPtr = std::unique_ptr<Accumulator>;

template <template <class> class Kind>
AccumulatorPtr make_for_any_type(const Expr& call) {
  const Type& type = call.arguments[0].type;
  return visit_kind(type.kind(), [&]<class T>(std::type_identity<T>) -> AccumulatorPtr {
    return std::make_unique<Kind<T>>(type);
  });
}

template <class T>
using Least = Extreme<T, false>;

template <class T, bool Greatest>
AccumulatorPtr make_extreme(const Expr& /*call*/) {
  return std::make_unique<Extreme<T, Greatest>>(kind_of<T>());
}

template <class Key, bool Greatest>
AccumulatorPtr make_value_at_extreme(const Expr& call) {
  const Type& type = call.arguments[0].type;
  return visit_kind(type.kind(), [&]<class T>(std::type_identity<T>) -> AccumulatorPtr {
    return std::make_unique<ValueAtExtreme<T, Key>>(type, Greatest);
  });
}

template <class T>
void add_min_and_max(Registry& registry) {
  constexpr Type::Kind kind = kind_of<T>();
  add_aggregate(registry, {{"min"}, {"x"}, "The smallest value."}, {kind}, kind,
                make_extreme<T, false>);
  add_aggregate(registry, {{"max"}, {"x"}, "The largest value. NaN follows every number."}, {kind},
                kind, make_extreme<T, true>);
}

template <class Key>
void add_by_key(Registry& registry) {
  add_min_and_max<Key>(registry);
  add_aggregate(registry,
                {{"arg_min", "min_by"},
                 {"value", "key"},
                 "The value in the row with the smallest key; of ties, the smallest value.",
                 2},
                {Type::any, kind_of<Key>()}, Type::any, make_value_at_extreme<Key, false>);
  add_aggregate(registry,
                {{"arg_max", "max_by"},
                 {"value", "key"},
                 "The value in the row with the largest key; of ties, the smallest value.",
                 2},
                {Type::any, kind_of<Key>()}, Type::any, make_value_at_extreme<Key, true>);
}

}  // namespace

void add_extremes(Registry& registry) {
  add_by_key<Integer>(registry);
  add_by_key<double>(registry);
  add_by_key<Text>(registry);
  add_min_and_max<bool>(registry);
  add_aggregate(registry, {{"bool_and"}, {"x"}, "Whether all values are true."}, {Type::boolean},
                Type::boolean, make_extreme<bool, false>);
  add_aggregate(registry, {{"bool_or"}, {"x"}, "Whether any value is true."}, {Type::boolean},
                Type::boolean, make_extreme<bool, true>);
  add_aggregate(registry, {{"any_value"}, {"x"}, "One of the values, the same in every run."},
                {Type::any}, Type::any, make_for_any_type<Least>);
  add_aggregate(registry,
                {.names = {"single_value"},
                 .arguments = {"x"},
                 .summary = "The value of the only row. A second row is an error.",
                 .sees_nulls = true},
                {Type::any}, Type::any, make_for_any_type<SingleValue>);
}

}  // namespace codims::functions
