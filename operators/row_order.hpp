#pragma once

#include <codims/batch.hpp>
#include <codims/buffer.hpp>
#include <codims/operator.hpp>
#include <codims/plan.hpp>
#include <codims/runtime.hpp>
#include <span>

namespace codims {

// The first `count` rows in the order of the key columns. Ties keep their order, and NaN comes
// after all numbers. Uses all threads, and a long sort asks the runtime whether it is cancelled.
Buffer<Row> sorted_rows(const Batch& keys, std::span<const SortOrder> order,
                        std::size_t count = SIZE_MAX, const Runtime* runtime = nullptr);

// The given rows of the batch, which each task gathers for itself.
SplitPtr split_in_order(Batch batch, Buffer<Row> rows);

}  // namespace codims
