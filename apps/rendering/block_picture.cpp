#include "apps/rendering/block_picture.hpp"

#include <tbb/blocked_range2d.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <codims/error.hpp>

#include "apps/rendering/appearance.hpp"
#include "apps/rendering/color_maps.hpp"
#include "apps/rendering/surface_hits.hpp"

namespace codims {
namespace {

// The kernel numbers the points of a plane, and the bricks of a block, in 32 bits.
void check_size(const Block& block) {
  const Extent& extent = block.extent();
  std::size_t bricks = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) bricks *= extent.points(axis) / brick_cells + 1;
  if (block.voxels().plane_stride > UINT32_MAX) {
    throw Error(ErrorKind::resource, "a slice of the volume has more than 2^32 voxels");
  }
  if (bricks > INT32_MAX) {
    throw Error(ErrorKind::resource, "a block has more than 2^37 voxels", "ask for more blocks");
  }
}

bool may_show(const Block& block, const Visibility& visibility) {
  const std::optional<DeferredVoxels>& voxels = block.deferred();
  if (!voxels) return !visibility.spans.empty();
  if (!voxels->range) return false;
  const float min = visibility.rescaling(voxels->range->front());
  const float max = visibility.rescaling(voxels->range->back());
  return std::any_of(visibility.spans.begin(), visibility.spans.end(),
                     [&](const auto& span) { return max >= span.min && min <= span.max; });
}

// Null if the block has none of the values.
std::shared_ptr<const EmptySpace> space_around(const Block& block, const Visibility& visibility) {
  if (!may_show(block, visibility)) return nullptr;
  check_size(block);
  std::shared_ptr<const EmptySpace> space = empty_space_of(block, visibility);
  return space->all_empty ? nullptr : space;
}

void clip_ray(const FrameView& view, const Ray& ray, double& near, double& far) {
  for (const auto& [normal, bound] : view.kept) {
    const double room = bound - dot(normal, ray.origin);
    const double pace = dot(normal, ray.stride);
    if (pace > 0) far = std::min(far, room / pace);
    if (pace < 0) near = std::max(near, room / pace);
    if (pace == 0 && room < 0) far = 0;
  }
}

// Gives each pixel the colour of its greatest value. The higher that is, the less it lets through.
void color_maxima(const Look& look, const Rescaling& rescaling, Tile& tile) {
  const VisSettings& settings = look.settings;
  const double least = settings.scale_min.value();
  const double most = std::max(settings.scale_max.value(), settings.colors.back().value);
  for (std::size_t i = 0; i < Tile::pixels; ++i) {
    const bool shows = tile.through[i] < 1 && tile.color[0][i] >= look.in_volume.spans[0].min;
    const double value = tile.color[0][i] / rescaling.factor + rescaling.offset;
    const Vec3 rgb = shows ? color_at(settings.colors, value) : Vec3{};
    for (std::size_t c = 0; c < 3; ++c) tile.color[c][i] = static_cast<float>(rgb[c]);
    tile.through[i] =
        shows ? static_cast<float>(0.99 * std::clamp((most - value) / (most - least), 0.0, 1.0))
              : 1;
  }
}

class TilePainter {
 public:
  TilePainter(const Block& block, const Look& look, const FrameView& view, const PathPicture* tubes)
      : block_(block),
        look_(look),
        view_(view),
        tubes_(tubes),
        volume_space_(space_around(block, look.in_volume)),
        surface_space_(space_around(block, look.on_surfaces)) {}

  bool has_work() const { return volume_space_ || surface_space_; }

  // Returns false if the block shows nothing in the tile.
  bool paint(Tile& tile) const {
    const Depths* const tube_depths = tubes_ == nullptr ? nullptr : tubes_->depths_in(tile);
    if (view_.kept.empty() && tube_depths == nullptr && !surface_space_) return cast(nullptr, tile);
    RayLimits limits;
    std::vector<SurfacePoints> layers;
    std::vector<SurfaceHit> hits;
    for (std::size_t pixel = 0; pixel < Tile::pixels; ++pixel) {
      const Ray sight = view_.sight(tile.x_of(pixel), tile.y_of(pixel));
      const Ray ray = view_.to_index_space(sight);
      double& near = limits.near[pixel] = 0;
      double& far = limits.far[pixel] = tube_depths == nullptr ? HUGE_VAL : (*tube_depths)[pixel];
      clip_ray(view_, ray, near, far);
      if (!surface_space_) continue;
      find_hits({block_, *surface_space_, look_.settings.isosurfaces}, ray, near, far, hits);
      if (hits.size() > layers.size()) layers.resize(hits.size());
      for (std::size_t k = 0; k < hits.size(); ++k) note(hits[k], sight, pixel, layers[k]);
    }
    return layers.empty() ? cast(&limits, tile) : interleave(layers, limits, tile);
  }

 private:
  bool cast(const RayLimits* limits, Tile& tile) const {
    const std::optional<TransferFunction>& transfer = look_.transfer;
    if (!volume_space_ || !transfer ||
        !cast_tile({block_, *volume_space_, *transfer, view_, look_.settings}, limits, tile)) {
      return false;
    }
    if (look_.settings.maximum) color_maxima(look_, transfer->rescaling(), tile);
    return true;
  }

  void note(const SurfaceHit& hit, const Ray& sight, std::size_t pixel,
            SurfacePoints& layer) const {
    const Vec3 normal = {dot(view_.right, hit.normal), dot(view_.up, hit.normal),
                         dot(view_.forward, hit.normal)};
    layer.depth[pixel] = hit.depth;
    layer.set(pixel, hit.surface->rgb, hit.surface->opacity, normal, sight.stride);
  }

  // The volume up to each ray's first hit, that hit, the volume up to the next, and so on.
  bool interleave(const std::vector<SurfacePoints>& layers, const RayLimits& limits,
                  Tile& tile) const {
    Tile part = tile = Tile::clear(tile.column, tile.row);
    RayLimits between = limits;
    for (const SurfacePoints& layer : layers) {
      for (std::size_t i = 0; i < Tile::pixels; ++i) {
        between.far[i] = std::min(limits.far[i], layer.depth[i]);
      }
      if (cast(&between, part)) tile.back_with(part);
      shade_points(view_, layer, part);
      tile.back_with(part);
      for (std::size_t i = 0; i < Tile::pixels; ++i) {
        between.near[i] = tile.through[i] > 0 ? layer.depth[i] : HUGE_VAL;
      }
    }
    between.far = limits.far;
    if (cast(&between, part)) tile.back_with(part);
    return true;
  }

  const Block& block_;
  const Look& look_;
  const FrameView& view_;
  const PathPicture* tubes_;
  std::shared_ptr<const EmptySpace> volume_space_;
  std::shared_ptr<const EmptySpace> surface_space_;
};

}  // namespace

Look::Look(const VisSpec& spec, const Block& block)
    : spec(spec.shared_from_this()),
      volume(block.volume()),
      grid(block.grid()),
      type(block.scalar_type()),
      settings(completed(spec, block)) {
  for (const ShadedSurface& surface : settings.isosurfaces) {
    on_surfaces.rescaling.offset = settings.isosurfaces.front().value;
    const float value = on_surfaces.rescaling(surface.value);
    on_surfaces.spans.push_back({value, value});
  }
  if (settings.shows_only_surfaces()) return;
  const ValueRange scale = {settings.scale_min.value(), settings.scale_max.value()};
  in_volume =
      transfer
          .emplace(Appearance{settings.step.value(), scale, settings.colors, settings.intervals},
                   type)
          .visibility();
  if (settings.maximum) {
    in_volume.spans = {{std::nextafter(in_volume.rescaling(scale.min), HUGE_VALF), HUGE_VALF}};
  }
}

PartialImage::Layer draw_block(const Block& block, const Look& look, const FrameView& view,
                               const PathPicture* tubes,
                               const std::function<void()>& check_cancelled) {
  PartialImage::Layer layer;
  const PixelBox box = footprint(view, block.extent());
  if (box.left == box.right || box.top == box.bottom) return layer;
  const TilePainter painter(block, look, view, tubes);
  if (!painter.has_work()) return layer;

  using Tiles = tbb::blocked_range2d<std::uint32_t>;
  const Tiles all(box.top / Tile::side, Tile::needed_for(box.bottom), box.left / Tile::side,
                  Tile::needed_for(box.right));
  layer.tiles.resize(all.rows().size() * all.cols().size());
  tbb::parallel_for(all, [&](const Tiles& part) {
    Tile tile;
    for (tile.row = part.rows().begin(); tile.row < part.rows().end(); ++tile.row) {
      for (tile.column = part.cols().begin(); tile.column < part.cols().end(); ++tile.column) {
        check_cancelled();
        if (!painter.paint(tile)) continue;
        layer.tiles[(tile.row - all.rows().begin()) * all.cols().size() + tile.column -
                    all.cols().begin()] = std::make_shared<const Tile>(tile);
      }
    }
  });
  std::erase(layer.tiles, nullptr);
  return layer;
}

}  // namespace codims
