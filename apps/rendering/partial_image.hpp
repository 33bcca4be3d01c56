#pragma once

#include <array>
#include <codims/buffer.hpp>
#include <codims/image.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace codims {

// A square of pixels, by rows: the light that a block adds, and the share that it lets through.
struct Tile {
  static constexpr std::size_t side = 32;
  static constexpr std::size_t pixels = side * side;
  using Plane = std::array<float, pixels>;

  static constexpr std::size_t needed_for(std::size_t length) { return (length + side - 1) / side; }

  std::array<Plane, 3> color;
  Plane through;
  std::uint32_t column;  // in tiles
  std::uint32_t row;
};

// What the blocks of one snapshot show from one camera. It holds only the tiles in which a block
// shows something, so its size grows with the number of blocks along a ray, not in all.
struct PartialImage final : Object {
  static constexpr const char* handle_name = "PARTIAL_IMAGE";

  struct Canvas {
    std::size_t width;
    std::size_t height;
    Vec3 background;
    std::size_t block_count;

    friend bool operator==(const Canvas&, const Canvas&) = default;
  };
  struct Layer {
    std::size_t depth_rank;
    Buffer<Tile> tiles;  // in no order
    std::size_t tile_count;
  };

  explicit PartialImage(const Canvas& canvas) : canvas(canvas) {}

  // Shares the other's tiles. The picture does not depend on the order of additions.
  void add(const PartialImage& other);
  std::shared_ptr<const Image> composite() const;

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  std::string encode() const override;
  static std::shared_ptr<const PartialImage> decode(std::string_view bytes);

  Canvas canvas;
  std::vector<Layer> layers;
};

}  // namespace codims
