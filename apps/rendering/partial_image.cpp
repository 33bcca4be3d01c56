#include "apps/rendering/partial_image.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <codims/bytes.hpp>
#include <cstring>

namespace codims {
namespace {

constexpr std::uint32_t partial_image_version = 1;

[[noreturn]] void refuse_mixture() {
  throw Error(ErrorKind::query, "composite was given parts of different pictures",
              "make one group for each picture, as in GROUP BY time, frame");
}

// For each place in the picture, its tiles from back to front.
std::vector<std::vector<const Tile*>> stack_tiles(const PartialImage& partial) {
  std::vector<PartialImage::Layer> layers = partial.layers;
  std::sort(layers.begin(), layers.end(),
            [](const auto& a, const auto& b) { return a.depth_rank > b.depth_rank; });
  const std::size_t columns = Tile::needed_for(partial.canvas.width);
  std::vector<std::vector<const Tile*>> stacks(columns * Tile::needed_for(partial.canvas.height));
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (i > 0 && layers[i].depth_rank == layers[i - 1].depth_rank) refuse_mixture();
    for (const Tile& tile : layers[i].tiles.span().first(layers[i].tile_count)) {
      stacks[tile.row * columns + tile.column].push_back(&tile);
    }
  }
  return stacks;
}

std::array<std::uint8_t, 3 * Tile::pixels> blend(const std::vector<const Tile*>& stack,
                                                 Vec3 background) {
  std::array<std::uint8_t, 3 * Tile::pixels> rgb;
  for (std::size_t channel = 0; channel < 3; ++channel) {
    Tile::Plane light;
    light.fill(static_cast<float>(background[channel]));
    for (const Tile* tile : stack) {
      for (std::size_t i = 0; i < Tile::pixels; ++i) {
        light[i] = tile->color[channel][i] + tile->through[i] * light[i];
      }
    }
    std::array<std::uint8_t, Tile::pixels> levels;
    for (std::size_t i = 0; i < Tile::pixels; ++i) {
      levels[i] = static_cast<std::uint8_t>(std::min(255.F, std::max(0.F, 255 * light[i] + 0.5F)));
    }
    for (std::size_t i = 0; i < Tile::pixels; ++i) rgb[3 * i + channel] = levels[i];
  }
  return rgb;
}

}  // namespace

void PartialImage::add(const PartialImage& other) {
  if (other.canvas != canvas || layers.size() + other.layers.size() > canvas.block_count) {
    refuse_mixture();
  }
  layers.insert(layers.end(), other.layers.begin(), other.layers.end());
}

std::shared_ptr<const Image> PartialImage::composite() const {
  const std::vector<std::vector<const Tile*>> stacks = stack_tiles(*this);
  const std::size_t columns = Tile::needed_for(canvas.width);
  const auto bare = blend({}, canvas.background);
  auto image = std::make_shared<Image>(canvas.width, canvas.height);
  tbb::parallel_for(std::size_t{0}, stacks.size(), [&](std::size_t place) {
    const auto rgb = stacks[place].empty() ? bare : blend(stacks[place], canvas.background);
    const std::size_t left = place % columns * Tile::side;
    const std::size_t top = place / columns * Tile::side;
    for (std::size_t y = 0; y < std::min(Tile::side, canvas.height - top); ++y) {
      std::memcpy(&image->writable_row(top + y)[3 * left], &rgb[3 * Tile::side * y],
                  3 * std::min(Tile::side, canvas.width - left));
    }
  });
  return image;
}

std::string PartialImage::describe(std::int64_t /*part*/) const {
  return fmt::format("partial image of {}x{}", canvas.width, canvas.height);
}

std::string PartialImage::encode() const {
  ByteWriter out(partial_image_version);
  out.put(canvas, layers.size());
  for (const Layer& layer : layers) {
    out.put(layer.depth_rank, layer.tile_count);
    if (layer.tile_count > 0) out.put_bytes(layer.tiles.data(), layer.tile_count * sizeof(Tile));
  }
  return out.finish();
}

std::shared_ptr<const PartialImage> PartialImage::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, partial_image_version);
  auto partial = std::make_shared<PartialImage>(in.get<Canvas>());
  const Canvas& canvas = partial->canvas;
  for (const std::size_t side : {canvas.width, canvas.height}) {
    in.require(side > 0 && side <= Image::max_side);
  }
  for (auto remaining = in.get<std::size_t>(); remaining > 0; --remaining) {
    const auto depth_rank = in.get<std::size_t>();
    const auto count = in.get<std::size_t>();
    const std::string_view stored = in.get_bytes(count, sizeof(Tile));
    const Buffer<Tile> tiles(count);
    std::memcpy(tiles.data(), stored.data(), stored.size());
    for (const Tile& tile : tiles) {
      in.require(tile.column < Tile::needed_for(canvas.width) &&
                 tile.row < Tile::needed_for(canvas.height));
    }
    partial->layers.push_back({depth_rank, tiles, count});
  }
  in.finish();
  return partial;
}

}  // namespace codims
