#pragma once

#include <codims/block.hpp>
#include <codims/surface.hpp>
#include <functional>
#include <memory>

namespace codims {

// Where the block's values pass through a finite `value`. Runs on all threads, and calls
// `check_cancelled` now and then.
std::shared_ptr<const Surface> extract_isosurface(const Block& block, double value,
                                                  const std::function<void()>& check_cancelled);

}  // namespace codims
