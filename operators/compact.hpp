#pragma once

#include <codims/batch.hpp>

namespace codims {

// The same rows, which keep alive only their own text and objects. Rows that are taken from others
// retain all the storage of those, which adds up in an operator that keeps a few of many.
Batch compacted(Batch rows);

}  // namespace codims
