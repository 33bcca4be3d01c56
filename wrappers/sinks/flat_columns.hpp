#pragma once

#include <codims/batch.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace codims {

// The columns of a format that has no vectors or handles: a VEC3 becomes three REAL columns, a
// handle the TEXT that describes it, and a bare NULL an INTEGER. The names are distinct.
Schema flat_schema(const Schema& schema);

// The same change of handles and bare NULLs, for a format that has vectors.
Schema plain_schema(const Schema& schema);
Batch plain_batch(const Batch& rows);

// One column of a flat schema, as a view of a plain batch.
struct FlatColumn {
  Type::Kind kind;
  const void* elements;
  std::size_t stride;
  const bool* nulls;

  bool is_null(std::size_t row) const { return nulls != nullptr && nulls[row]; }

  template <class T>
  T at(std::size_t row) const {
    return static_cast<const T*>(elements)[row * stride];
  }

  // Of numbers or booleans. NULL is NaN.
  double real_at(std::size_t row) const;
  bool has_null(std::size_t rows) const {
    return nulls != nullptr && std::find(nulls, nulls + rows, true) != nulls + rows;
  }
};

std::vector<FlatColumn> flat_columns(const Batch& plain_rows);

// A format without NULL holds a column of integers that has one as reals, with NaN. Throws if that
// would change the value.
double exact_real(std::int64_t value);

}  // namespace codims
