#pragma once

#include <codims/block.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "apps/rendering/block_picture.hpp"
#include "apps/rendering/partial_image.hpp"
#include "apps/rendering/path_set.hpp"
#include "apps/rendering/vis_spec.hpp"

namespace codims {

// Casts blocks on all threads, and keeps what consecutive blocks and frames have in common. Safe
// to use from several threads.
class RayCaster {
 public:
  // `check_cancelled` is called now and then, and may throw.
  explicit RayCaster(std::function<void()> check_cancelled = [] {})
      : check_cancelled_(std::move(check_cancelled)) {}

  // `paths` may be null.
  std::shared_ptr<const PartialImage> cast(const Block& block, const VisSpec& spec,
                                           std::int64_t frame, const PathSet* paths = nullptr);

 private:
  struct Drawn {
    std::shared_ptr<const Look> look;
    std::shared_ptr<const Object> paths;
    std::int64_t frame;
    std::shared_ptr<const PathPicture> picture;
  };

  std::shared_ptr<const Look> look_for(const Block& block, const VisSpec& spec);
  std::shared_ptr<const PathPicture> picture_of(const PathSet& paths,
                                                const std::shared_ptr<const Look>& look,
                                                std::int64_t frame, const FrameView& view);

  std::function<void()> check_cancelled_;
  std::mutex mutex_;
  std::shared_ptr<const Look> latest_;
  Drawn drawn_ = {};
};

}  // namespace codims
