#pragma once

#include <codims/block.hpp>
#include <cstddef>
#include <functional>
#include <memory>

#include "apps/rendering/volume_series.hpp"

namespace codims {

// Summarizes `count` snapshots from a fixed sample of their voxels, holding one at a time.
VolumeSummary summarize(std::size_t count,
                        const std::function<std::shared_ptr<const Snapshot>(std::size_t)>& read);

}  // namespace codims
