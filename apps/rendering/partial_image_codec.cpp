#include <zstd.h>

#include <algorithm>
#include <codims/block.hpp>
#include <codims/buffer.hpp>
#include <codims/bytes.hpp>
#include <codims/memory.hpp>
#include <utility>

#include "apps/rendering/partial_image.hpp"

// A tile is its place, a scale for each plane, and the rows in which it shows something. Those are
// differences from the row above, with all low bytes before all high ones, which compresses well.
namespace codims {
namespace {

constexpr std::uint32_t partial_image_version = 2;
constexpr float top_level = 4095;
constexpr std::size_t plane_count = 4;  // the last is the opacity, so that thin layers keep theirs
constexpr int fastest_compression = 1;

struct TileHeader {
  std::uint32_t column;
  std::uint32_t row;
  std::uint32_t first_pixel;  // these two are at the starts of rows
  std::uint32_t end_pixel;
  std::array<float, plane_count> scales;

  std::size_t pixels() const { return end_pixel - first_pixel; }
};

TileHeader write_tile(const Tile& tile, std::string& bytes) {
  Tile::Plane opacity;
  for (std::size_t i = 0; i < Tile::pixels; ++i) opacity[i] = 1 - tile.through[i];
  const std::array planes{tile.color[0].data(), tile.color[1].data(), tile.color[2].data(),
                          std::as_const(opacity).data()};
  const auto row_is_clear = [&](std::size_t first) {
    return std::all_of(planes.begin(), planes.end(), [&](const float* plane) {
      return std::all_of(plane + first, plane + first + Tile::side,
                         [](float value) { return value == 0; });
    });
  };
  TileHeader header{tile.column, tile.row, 0, Tile::pixels};
  while (header.pixels() > 0 && row_is_clear(header.first_pixel)) header.first_pixel += Tile::side;
  while (header.pixels() > 0 && row_is_clear(header.end_pixel - Tile::side))
    header.end_pixel -= Tile::side;
  const std::size_t count = header.pixels();
  for (std::size_t plane = 0; plane < plane_count; ++plane) {
    const float* values = planes[plane] + header.first_pixel;
    float most = 1e-20F;
    for (std::size_t i = 0; i < count; ++i) most = std::max(most, values[i]);
    header.scales[plane] = most / top_level;
    std::array<std::int32_t, Tile::side + Tile::pixels> levels{};
    for (std::size_t i = 0; i < count; ++i) {
      levels[Tile::side + i] = static_cast<std::int32_t>(
          std::min(top_level, std::max(0.F, values[i] * (top_level / most) + 0.5F)));
    }
    std::array<char, 2 * Tile::pixels> coded;
    for (std::size_t i = 0; i < count; ++i) {
      const std::int32_t change = levels[Tile::side + i] - levels[i];
      const std::int32_t folded = change < 0 ? -2 * change - 1 : 2 * change;
      coded[i] = static_cast<char>(folded);
      coded[count + i] = static_cast<char>(folded >> 8);
    }
    bytes.append(coded.data(), 2 * count);
  }
  return header;
}

void write_tiles(const PartialImage::Layer& layer, ByteWriter& out) {
  out.put(layer.tiles.size());
  std::string bytes;
  for (const std::shared_ptr<const Tile>& tile : layer.tiles) out.put(write_tile(*tile, bytes));
  const Buffer<char> packed(ZSTD_compressBound(bytes.size()));
  out.put_text({packed.data(), ZSTD_compress(packed.data(), packed.size(), bytes.data(),
                                             bytes.size(), fastest_compression)});
}

std::shared_ptr<const Tile> read_tile(const TileHeader& header, const std::uint8_t*& bytes) {
  const auto tile = std::make_shared<Tile>();
  tile->column = header.column;
  tile->row = header.row;
  const std::size_t count = header.pixels();
  for (std::size_t plane = 0; plane < plane_count; ++plane, bytes += 2 * count) {
    float* values = (plane < 3 ? tile->color[plane] : tile->through).data() + header.first_pixel;
    std::array<std::int32_t, Tile::side + Tile::pixels> levels{};
    for (std::size_t i = 0; i < count; ++i) {
      const std::int32_t folded = bytes[i] | bytes[count + i] << 8;
      levels[Tile::side + i] = levels[i] + ((folded >> 1) ^ -(folded & 1));
    }
    for (std::size_t i = 0; i < count; ++i)
      values[i] = static_cast<float>(levels[Tile::side + i]) * header.scales[plane];
  }
  for (float& opacity : tile->through) opacity = 1 - opacity;
  return tile;
}

std::vector<std::shared_ptr<const Tile>> read_tiles(ByteReader& in,
                                                    const PartialImage::Canvas& canvas) {
  std::vector<TileHeader> headers;
  std::size_t size = 0;
  for (auto remaining = in.get<std::size_t>(); remaining > 0; --remaining) {
    const auto header = in.get<TileHeader>();
    in.require(header.column < Tile::needed_for(canvas.width) &&
               header.row < Tile::needed_for(canvas.height) &&
               header.first_pixel <= header.end_pixel && header.end_pixel <= Tile::pixels &&
               (headers.empty() || std::pair(headers.back().row, headers.back().column) <
                                       std::pair(header.row, header.column)));
    headers.push_back(header);
    size += 2 * plane_count * header.pixels();
  }
  check_memory(headers.size() * sizeof(Tile));
  const std::string_view packed = in.get_text();
  const Buffer<std::uint8_t> bytes(size);
  in.require(ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) == size);
  std::vector<std::shared_ptr<const Tile>> tiles;
  tiles.reserve(headers.size());
  const std::uint8_t* next = bytes.data();
  for (const TileHeader& header : headers) tiles.push_back(read_tile(header, next));
  return tiles;
}

}  // namespace

std::string PartialImage::encode() const {
  ByteWriter out(partial_image_version);
  out.put(canvas, layers.size());
  for (const auto& [first_rank, layer] : layers) {
    out.put(first_rank, layer.span);
    write_tiles(layer, out);
  }
  write_tiles(backdrop, out);
  return out.finish();
}

std::shared_ptr<const PartialImage> PartialImage::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, partial_image_version);
  auto partial = std::make_shared<PartialImage>(in.get<Canvas>());
  const Canvas& canvas = partial->canvas;
  for (const std::size_t side : {canvas.width, canvas.height}) {
    in.require(side > 0 && side <= Image::max_side);
  }
  in.require(canvas.block_count <= Cut::max_count);
  for (auto remaining = in.get<std::size_t>(); remaining > 0; --remaining) {
    const auto first_rank = in.get<std::size_t>();
    const auto span = in.get<std::size_t>();
    in.require(std::has_single_bit(span) && span <= canvas.block_count && first_rank % span == 0 &&
               first_rank <= canvas.block_count - span);
    partial->add(first_rank, {span, read_tiles(in, canvas)});
  }
  partial->backdrop.tiles = read_tiles(in, canvas);
  in.finish();
  return partial;
}

}  // namespace codims
