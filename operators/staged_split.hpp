#pragma once

#include <codims/operator.hpp>
#include <functional>

namespace codims {

// The waves of one split after those of another, for as long as `next_stage` returns one. A stage
// is dropped before the next is asked for.
SplitPtr split_stages(std::function<SplitPtr()> next_stage);

}  // namespace codims
