#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <codims/block.hpp>
#include <codims/bytes.hpp>
#include <cstring>

namespace codims {
namespace {

constexpr std::uint32_t block_version = 2;

}  // namespace

Block::Block(std::shared_ptr<const Volume> volume, const UniformGrid& grid, std::size_t count,
             std::size_t id, Voxels voxels)
    : volume_(std::move(volume)),
      grid_(grid),
      cut_(grid.size, count),
      id_(id),
      extent_(cut_.extent(id)),
      voxels_(std::move(voxels)) {}

Block::Block(std::shared_ptr<const Volume> volume, const UniformGrid& grid, std::size_t count,
             std::size_t id, DeferredVoxels voxels)
    : Block(std::move(volume), grid, count, id, Voxels()) {
  deferred_ = std::move(voxels);
  has_voxels_ = false;
}

void Block::fetch() const {
  const std::lock_guard lock(fetch_mutex_);
  if (has_voxels_) return;
  voxels_ = tbb::this_task_arena::isolate(deferred_->fetch);
  has_voxels_ = true;
}

std::shared_ptr<const void> Block::derived(
    const std::string& key, const std::function<std::shared_ptr<const void>()>& make) const {
  const std::lock_guard lock(derived_mutex_);
  if (!derived_ || key != derived_key_) {
    // Otherwise this thread could, while it waits within `make`, take a task that needs the lock.
    derived_ = tbb::this_task_arena::isolate(make);
    derived_key_ = key;
  }
  return derived_;
}

std::string Block::describe(std::int64_t /*part*/) const {
  return fmt::format("block of {}x{}x{} {}", extent_.points(0), extent_.points(1),
                     extent_.points(2), scalar_name(scalar_type()));
}

std::string Block::encode() const {
  ByteWriter out(block_version);
  out.put_text(volume_->assumed_field);
  out.put(volume_->doubled);
  out.put(volume_->summary(), grid_, cut_.count(), id_, scalar_type());
  for (std::size_t z = 0; z < extent_.points(2); ++z) {
    for (std::size_t y = 0; y < extent_.points(1); ++y) {
      out.put_bytes(voxels().address({0, y, z}), extent_.points(0) * scalar_size(scalar_type()));
    }
  }
  return out.finish();
}

std::shared_ptr<const Block> Block::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, block_version);
  auto volume = std::make_shared<Volume>();
  volume->assumed_field = in.get_text();
  for (bool& doubled : volume->doubled) doubled = in.get<std::uint8_t>() != 0;
  volume->summary = [summary = in.get<VolumeSummary>()] { return summary; };
  const auto grid = in.get<UniformGrid>();
  const auto count = in.get<std::size_t>();
  const auto id = in.get<std::size_t>();
  const auto type = in.get<ScalarType>();
  // The bound keeps the product of the sizes from overflowing.
  for (const std::size_t points : grid.size) in.require(points >= 2 && points <= (1U << 21));
  const Cut cut(grid.size, count);
  in.require(count <= Cut::max_count && id < cut.count() && type <= ScalarType::float64);

  const Index3 size = subgrid(grid, cut.extent(id)).size;
  const std::size_t points = size[0] * size[1] * size[2];
  const std::string_view values = in.get_bytes(points, scalar_size(type));
  in.finish();
  const std::shared_ptr<std::byte> copy = allocate(points, scalar_size(type));
  std::memcpy(copy.get(), values.data(), values.size());
  return std::make_shared<Block>(volume, grid, count, id,
                                 Voxels::whole({type, 1, points, copy}, size));
}

}  // namespace codims
