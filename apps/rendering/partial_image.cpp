#include "apps/rendering/partial_image.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <codims/error.hpp>
#include <cstring>

namespace codims {
namespace {

using Layer = PartialImage::Layer;
using TilePtr = std::shared_ptr<const Tile>;

[[noreturn]] void refuse_mixture() {
  throw Error(ErrorKind::query, "composite was given parts of different pictures",
              "make one group for each picture, as in GROUP BY time, frame");
}

using Blend = PartialImage::Canvas::Blend;

TilePtr tile_over(const Tile& front, const Tile& back, Blend blend) {
  const auto both = std::make_shared<Tile>(front);
  if (blend == Blend::over) {
    both->back_with(back);
    return both;
  }
  for (std::size_t i = 0; i < Tile::pixels; ++i) {
    if (back.through[i] >= front.through[i]) continue;
    for (std::size_t c = 0; c < 3; ++c) both->color[c][i] = back.color[c][i];
    both->through[i] = back.through[i];
  }
  return both;
}

Layer layer_over(const Layer& front, const Layer& back, Blend blend) {
  const auto place = [](const TilePtr& tile) { return std::pair(tile->row, tile->column); };
  Layer both{2 * front.span};
  auto behind = back.tiles.begin();
  for (const TilePtr& tile : front.tiles) {
    while (behind != back.tiles.end() && place(*behind) < place(tile))
      both.tiles.push_back(*behind++);
    const bool overlap = behind != back.tiles.end() && place(*behind) == place(tile);
    both.tiles.push_back(overlap ? tile_over(*tile, **behind++, blend) : tile);
  }
  both.tiles.insert(both.tiles.end(), behind, back.tiles.end());
  return both;
}

// Of the ranks from `first`, where those that never came are transparent.
Layer blend_ranks(const std::map<std::size_t, Layer>& layers, std::size_t first, std::size_t span,
                  Blend blend) {
  const auto found = layers.lower_bound(first);
  if (found == layers.end() || found->first >= first + span) return {span};
  if (found->second.span == span) return found->second;
  return layer_over(blend_ranks(layers, first, span / 2, blend),
                    blend_ranks(layers, first + span / 2, span / 2, blend), blend);
}

std::array<std::uint8_t, 3 * Tile::pixels> levels_of(const Tile& tile,
                                                     const PartialImage::Canvas& canvas) {
  Tile::Plane through = tile.through;
  if (canvas.blend == Blend::maximum) {
    for (float& share : through) share = share < 1 ? 0 : 1;
  }
  std::array<std::uint8_t, 3 * Tile::pixels> rgb;
  for (std::size_t channel = 0; channel < 3; ++channel) {
    std::array<std::uint8_t, Tile::pixels> levels;
    for (std::size_t i = 0; i < Tile::pixels; ++i) {
      const float light =
          tile.color[channel][i] + through[i] * static_cast<float>(canvas.background[channel]);
      levels[i] = static_cast<std::uint8_t>(std::min(255.F, std::max(0.F, 255 * light + 0.5F)));
    }
    for (std::size_t i = 0; i < Tile::pixels; ++i) rgb[3 * i + channel] = levels[i];
  }
  return rgb;
}

}  // namespace

void Tile::back_with(const Tile& back) {
  for (std::size_t channel = 0; channel < 3; ++channel) {
    for (std::size_t i = 0; i < pixels; ++i)
      color[channel][i] += through[i] * back.color[channel][i];
  }
  for (std::size_t i = 0; i < pixels; ++i) through[i] *= back.through[i];
}

void PartialImage::add(std::size_t first_rank, Layer layer) {
  const auto after = layers.lower_bound(first_rank + layer.span);
  if (after != layers.begin() &&
      std::prev(after)->first + std::prev(after)->second.span > first_rank) {
    refuse_mixture();
  }
  for (;;) {
    const auto sibling = layers.find(first_rank ^ layer.span);
    if (sibling == layers.end() || sibling->second.span != layer.span) break;
    layer = sibling->first < first_rank ? layer_over(sibling->second, layer, canvas.blend)
                                        : layer_over(layer, sibling->second, canvas.blend);
    first_rank = std::min(first_rank, sibling->first);
    layers.erase(sibling);
  }
  layers.emplace(first_rank, std::move(layer));
}

void PartialImage::add(const PartialImage& other) {
  if (other.canvas != canvas) refuse_mixture();
  if (backdrop.tiles.empty()) backdrop = other.backdrop;
  for (const auto& [first_rank, layer] : other.layers) add(first_rank, layer);
}

std::shared_ptr<const Image> PartialImage::composite() const {
  const Layer whole =
      layer_over(blend_ranks(layers, 0, std::bit_ceil(canvas.block_count), canvas.blend), backdrop,
                 Blend::over);
  const std::size_t columns = Tile::needed_for(canvas.width);
  std::vector<const Tile*> tiles(columns * Tile::needed_for(canvas.height));
  for (const TilePtr& tile : whole.tiles) tiles[tile->row * columns + tile->column] = tile.get();
  const auto bare = levels_of(Tile::clear(), canvas);
  auto image = std::make_shared<Image>(canvas.width, canvas.height);
  tbb::parallel_for(std::size_t{0}, tiles.size(), [&](std::size_t place) {
    const auto rgb = tiles[place] == nullptr ? bare : levels_of(*tiles[place], canvas);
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

}  // namespace codims
