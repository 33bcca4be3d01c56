#pragma once

#include <array>
#include <codims/image.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace codims {

// A square of pixels, by rows: the light that a block adds, and the share that it lets through.
struct Tile {
  static constexpr std::size_t side = 32;
  static constexpr std::size_t pixels = side * side;
  using Plane = std::array<float, pixels>;

  static constexpr std::size_t needed_for(std::size_t length) { return (length + side - 1) / side; }

  static Tile clear(std::uint32_t column = 0, std::uint32_t row = 0) {
    Tile tile{.column = column, .row = row};
    tile.through.fill(1);
    return tile;
  }

  std::size_t x_of(std::size_t pixel) const { return column * side + pixel % side; }
  std::size_t y_of(std::size_t pixel) const { return row * side + pixel / side; }

  // Puts another tile behind this one.
  void back_with(const Tile& back);

  std::array<Plane, 3> color;
  Plane through;
  std::uint32_t column;  // in tiles
  std::uint32_t row;
};

// What the blocks of one snapshot show from one camera. It holds only the tiles in which a block
// shows something, and blends two layers as soon as both have come that are neighbours in depth.
struct PartialImage final : Object {
  static constexpr const char* handle_name = "PARTIAL_IMAGE";

  struct Canvas {
    std::size_t width;
    std::size_t height;
    Vec3 background;
    std::size_t block_count;
    // In a projection of the maximum, the pixel that lets least through wins, and shows whole.
    enum class Blend : std::uint64_t {
      over,
      maximum
    };  // NOLINT(performance-enum-size): no padding
    Blend blend;

    friend bool operator==(const Canvas&, const Canvas&) = default;
  };
  // The blocks with `span` depth ranks, a power of two, from a multiple of that.
  struct Layer {
    std::size_t span = 1;
    std::vector<std::shared_ptr<const Tile>> tiles = {};  // by row, then by column
  };

  explicit PartialImage(const Canvas& canvas) : canvas(canvas) {}

  // Layers are blended in the pairs of one fixed tree, so the picture does not depend on the order
  // of additions.
  void add(std::size_t first_rank, Layer layer);
  void add(const PartialImage& other);
  std::shared_ptr<const Image> composite() const;

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  // To 12 bits of the brightest and the most opaque pixel in each tile, cropped and compressed.
  std::string encode() const override;
  static std::shared_ptr<const PartialImage> decode(std::string_view bytes);

  Canvas canvas;
  std::map<std::size_t, Layer> layers;  // by their first ranks
  Layer backdrop;  // behind all blocks; each carries it, since WHERE may remove any
};

}  // namespace codims
