#pragma once

#include <codims/block.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "apps/rendering/partial_image.hpp"
#include "apps/rendering/vis_spec.hpp"

namespace codims {

// Casts blocks on all threads, and keeps what consecutive blocks and frames have in common. Safe
// to use from several threads.
class RayCaster {
 public:
  // `check_cancelled` is called now and then, and may throw.
  explicit RayCaster(std::function<void()> check_cancelled = [] {})
      : check_cancelled_(std::move(check_cancelled)) {}

  std::shared_ptr<const PartialImage> cast(const Block& block, const VisSpec& spec,
                                           std::int64_t frame);

 private:
  struct Look;
  std::shared_ptr<const Look> look_for(const Block& block, const VisSpec& spec);

  std::function<void()> check_cancelled_;
  std::mutex mutex_;
  std::shared_ptr<const Look> latest_;
};

}  // namespace codims
