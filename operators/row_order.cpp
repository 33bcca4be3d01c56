#include "operators/row_order.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>

namespace codims {
namespace {

constexpr std::uint64_t top_bit = std::uint64_t{1} << 63U;
constexpr std::ptrdiff_t fewest_rows_to_share = 1 << 14;
constexpr std::ptrdiff_t rows_between_checks = 1 << 17;

// Integers that ascend as the values do. For text and VEC3 they are only a prefix of the value.
std::uint64_t ordinal(bool value) { return value ? 1 : 0; }
std::uint64_t ordinal(std::int64_t value) { return static_cast<std::uint64_t>(value) ^ top_bit; }
std::uint64_t ordinal(Handle value) { return ordinal(value.part); }

std::uint64_t ordinal(double value) {
  if (std::isnan(value)) return UINT64_MAX;
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return (bits & top_bit) != 0 ? ~bits : bits | top_bit;
}

std::uint64_t ordinal(Vec3 value) { return ordinal(value.x); }

std::uint64_t ordinal(std::string_view text) {
  std::uint64_t prefix = 0;
  for (std::size_t i = 0; i < 8; ++i) {
    prefix = prefix << 8U | (i < text.size() ? static_cast<unsigned char>(text[i]) : 0U);
  }
  return prefix;
}

template <class T>
auto comparable(T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return value;
  } else if constexpr (std::is_same_v<T, Vec3>) {
    return std::array{ordinal(value.x), ordinal(value.y), ordinal(value.z)};
  } else {
    return ordinal(value);
  }
}

struct Entry {
  std::uint64_t ordinal;
  Row row;
};

// Sorts only as far as `wanted`: what lies beyond is just no less than what lies before.
template <class Less>
void sort_entries(Entry* begin, Entry* wanted, Entry* end, Less less, const Runtime* runtime) {
  if (wanted <= begin) return;
  if (wanted - begin < (end - begin) / 64) return std::partial_sort(begin, wanted, end, less);
  if (end - begin < 8 * fewest_rows_to_share) {
    std::nth_element(begin, wanted, end, less);
    return boost::sort::pdqsort_branchless(begin, wanted, less);
  }

  std::array<Entry, 63> sample{};
  for (std::ptrdiff_t i = 0; i < std::ssize(sample); ++i) sample[i] = begin[(end - begin) / 63 * i];
  std::sort(sample.begin(), sample.end(), less);
  const Entry pivot = sample[sample.size() / 2];
  Entry* middle = begin;
  for (Entry* entry = begin; entry != end; ++entry) {
    if ((entry - begin) % rows_between_checks == 0 && runtime != nullptr)
      runtime->check_cancelled();
    const bool low = less(*entry, pivot);
    std::swap(*entry, *middle);
    middle += low ? 1 : 0;
  }
  tbb::parallel_invoke(
      [=] { sort_entries(begin, std::min(wanted, middle), middle, less, runtime); },
      [=] { sort_entries(middle, wanted, end, less, runtime); });
}

// Sorts by one key at a time, and then each run of ties by the next, so that comparisons read
// only the entries themselves.
class Sorter {
 public:
  Sorter(const Batch& keys, std::span<const SortOrder> order, const Runtime* runtime)
      : keys_(keys), order_(order), runtime_(runtime) {}

  // The entries are in ascending order of their rows.
  void sort(Entry* begin, Entry* wanted, Entry* end, std::size_t key) const {
    if (end - begin < 2 || wanted <= begin || key == order_.size()) return;
    const Column& column = keys_[key];
    if (!column.nulls().empty()) {
      const bool nulls_first = order_[key].nulls_first;
      Entry* border = std::stable_partition(
          begin, end, [&](const Entry& entry) { return column.is_null(entry.row) == nulls_first; });
      Entry* nulls_begin = nulls_first ? begin : border;
      Entry* nulls_end = nulls_first ? border : end;
      sort(nulls_begin, std::min(wanted, nulls_end), nulls_end, key + 1);
      (nulls_first ? begin : end) = border;
      wanted = std::min(wanted, end);
      if (wanted <= begin) return;
    }
    visit_kind(column.type().kind(), [&]<class T>(std::type_identity<T>) {
      sort_values(column.values<T>().data(), begin, wanted, end, key);
    });
  }

 private:
  template <class T>
  void sort_values(const T* values, Entry* begin, Entry* wanted, Entry* end,
                   std::size_t key) const {
    const bool descending = order_[key].descending;
    for (Entry* entry = begin; entry != end; ++entry) {
      entry->ordinal = descending ? ~ordinal(values[entry->row]) : ordinal(values[entry->row]);
    }
    constexpr bool prefix_only = std::is_same_v<T, std::string_view> || std::is_same_v<T, Vec3>;
    const auto tied = [=](const Entry& a, const Entry& b) {
      return a.ordinal == b.ordinal &&
             (!prefix_only || comparable(values[a.row]) == comparable(values[b.row]));
    };
    if constexpr (prefix_only) {
      sort_entries(
          begin, wanted, end,
          [=](const Entry& a, const Entry& b) {
            if (a.ordinal != b.ordinal) return a.ordinal < b.ordinal;
            const auto order = comparable(values[a.row]) <=> comparable(values[b.row]);
            return std::is_eq(order) ? a.row < b.row : std::is_lt(order) != descending;
          },
          runtime_);
    } else {
      sort_entries(begin, wanted, end, by_ordinal, runtime_);
    }
    if (key + 1 == order_.size()) return;

    // The last wanted row's ties all compete for its place.
    const Entry last = wanted[-1];
    Entry* rivals_end = std::partition(wanted, end, [&](const Entry& e) { return tied(e, last); });
    std::sort(wanted, rivals_end, by_ordinal);
    for (Entry* run = begin; run < wanted;) {
      Entry* run_end =
          std::find_if(run, rivals_end, [&](const Entry& e) { return !tied(e, *run); });
      sort(run, std::min(wanted, run_end), run_end, key + 1);
      const bool due =
          (run - begin) / rows_between_checks != (run_end - begin) / rows_between_checks;
      if (due && runtime_ != nullptr) runtime_->check_cancelled();
      run = run_end;
    }
  }

  static constexpr auto by_ordinal = [](const Entry& a, const Entry& b) {
    __extension__ using Wide = unsigned __int128;
    return (Wide{a.ordinal} << 64U | a.row) < (Wide{b.ordinal} << 64U | b.row);
  };

  const Batch& keys_;
  std::span<const SortOrder> order_;
  const Runtime* runtime_;
};

}  // namespace

Buffer<Row> sorted_rows(const Batch& keys, std::span<const SortOrder> order, std::size_t count,
                        const Runtime* runtime) {
  const Buffer<Entry> entries(keys.rows);
  for (std::size_t row = 0; row < keys.rows; ++row) entries[row] = {0, static_cast<Row>(row)};
  Buffer<Row> rows(std::min(count, keys.rows));
  Sorter(keys, order, runtime)
      .sort(entries.begin(), entries.begin() + rows.size(), entries.end(), 0);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = entries[i].row;
  return rows;
}

SplitPtr split_in_order(Batch batch, Buffer<Row> rows) {
  const std::size_t count = (rows.size() + batch_rows - 1) / batch_rows;
  return split_pieces(count, [batch = std::move(batch), rows = std::move(rows)](std::size_t piece) {
    const std::size_t begin = piece * batch_rows;
    return batch.take(rows.span().subspan(begin, std::min(batch_rows, rows.size() - begin)));
  });
}

}  // namespace codims
