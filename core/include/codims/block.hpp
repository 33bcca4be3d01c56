#pragma once

#include <array>
#include <atomic>
#include <codims/array.hpp>
#include <codims/dataset.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

// The common format for a piece of a volume.
namespace codims {

using Index3 = std::array<std::size_t, 3>;

// The points from `first` to `last`, both included.
struct Extent {
  Index3 first;
  Index3 last;

  std::size_t points(std::size_t axis) const { return last[axis] - first[axis] + 1; }
};

// Divides the cells of a grid among blocks by halving again and again, so any count is possible
// and blocks are near to cubes. Neighbours share a plane of points, and need no other ghost layer.
// The size and the count fix the cut, so they are all that has to be stored or sent.
class Cut {
 public:
  static constexpr std::size_t max_count = 1'000'000;

  // `size` is in points, at least two along each axis. There are never more blocks than cells.
  Cut(Index3 size, std::size_t wanted_count);

  std::size_t count() const { return count_; }
  Extent extent(std::size_t id) const;

  // The block's place, from 0, in an order in which no block hides an earlier one from `eye`,
  // which is in the grid's index space.
  std::size_t depth_rank(std::size_t id, Vec3 eye) const;

 private:
  Index3 size_;
  std::size_t count_;
};

// The values at a box of points, which may lie within a larger array.
struct Voxels {
  Array array;
  std::size_t start = 0;  // this and the strides count values
  std::size_t row_stride = 0;
  std::size_t plane_stride = 0;

  static Voxels whole(Array array, Index3 size) {
    return {std::move(array), 0, size[0], size[0] * size[1]};
  }
  std::size_t index(Index3 point) const {
    return start + point[0] + point[1] * row_stride + point[2] * plane_stride;
  }
  const std::byte* address(Index3 point) const {
    return array.data.get() + index(point) * scalar_size(array.type);
  }
  Voxels from(Index3 point) const { return {array, index(point), row_stride, plane_stride}; }
};

// What one field is like over all blocks and times, so that each block is shown the same way.
struct VolumeSummary {
  static constexpr std::size_t quantile_steps = 200;
  static constexpr std::size_t outline_points = 64;

  enum class Kind : std::uint8_t {
    object,  // something that stands out from a background
    field,   // values that fill the volume, or all of it that is not NaN
    sheet,   // a thin volume whose values are the same throughout its thickness
    labels,  // whole numbers that name regions
  };

  Kind kind;
  std::array<Vec3, outline_points> outline;  // the outermost points of all that there is to see
  double background;  // the usual value at the faces of an object, or within a field
  // Of the values that stand out from the background, from the lowest to the highest.
  std::array<double, quantile_steps + 1> quantiles;
};

// The field of a data set that blocks are cut from.
struct Volume {
  std::string assumed_field;  // its name, unless the query chose it or the format has no names
  std::function<VolumeSummary()> summary;  // the first call may read several snapshots
  std::array<bool, 3> doubled = {};        // along these axes, a single slice stands twice
};

// Values that are costly to get, with what is known of them beforehand.
struct DeferredVoxels {
  ScalarType type;
  std::optional<std::array<double, 2>> range;  // the least and the greatest, unless all are NaN
  std::function<Voxels()> fetch;
};

class Block final : public Object {
 public:
  static constexpr const char* handle_name = "BLOCK";

  // `grid` is that of the whole snapshot, and `voxels` starts at the block's first point.
  Block(std::shared_ptr<const Volume> volume, const UniformGrid& grid, std::size_t count,
        std::size_t id, Voxels voxels);
  Block(std::shared_ptr<const Volume> volume, const UniformGrid& grid, std::size_t count,
        std::size_t id, DeferredVoxels voxels);

  const std::shared_ptr<const Volume>& volume() const { return volume_; }
  const UniformGrid& grid() const { return grid_; }
  const Cut& cut() const { return cut_; }
  std::size_t id() const { return id_; }
  const Extent& extent() const { return extent_; }
  ScalarType scalar_type() const { return deferred_ ? deferred_->type : voxels_.array.type; }

  // The first call fetches deferred values, so a program should first see whether their range
  // rules the block out.
  const Voxels& voxels() const {
    if (!has_voxels_.load(std::memory_order_acquire)) fetch();
    return voxels_;
  }
  const std::optional<DeferredVoxels>& deferred() const { return deferred_; }

  // Keeps the latest thing that a program derived from the values, for as long as the block
  // lives. `key` must name the program and all else that `make` depends on.
  std::shared_ptr<const void> derived(
      const std::string& key, const std::function<std::shared_ptr<const void>()>& make) const;

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  std::string encode() const override;
  static std::shared_ptr<const Block> decode(std::string_view bytes);

 private:
  void fetch() const;

  std::shared_ptr<const Volume> volume_;
  UniformGrid grid_;
  Cut cut_;
  std::size_t id_;
  Extent extent_;
  std::optional<DeferredVoxels> deferred_;

  mutable std::mutex fetch_mutex_;
  mutable std::atomic<bool> has_voxels_ = true;
  mutable Voxels voxels_;

  mutable std::mutex derived_mutex_;
  mutable std::string derived_key_;
  mutable std::shared_ptr<const void> derived_;
};

// The part of a grid within an extent, in its true place.
UniformGrid subgrid(const UniformGrid& grid, const Extent& extent);

}  // namespace codims
