#include "wrappers/exnode/pieces.hpp"

#include <zstd.h>

#include <algorithm>
#include <codims/mapped.hpp>
#include <cstring>

namespace codims::exnode {
namespace {

// Calls `visit(plane, offset in the plane, offset in the piece, size)` for each run of bytes.
template <class Visit>
void for_each_run(const ExNode& node, const Piece& piece, Visit visit) {
  const Part& part = node.parts[piece.part];
  const auto [whole, extent] = node.box_of(part);
  const std::size_t tuple = part.tuple_bytes();
  const std::size_t row_bytes = extent.points(0) * tuple;
  std::size_t row = piece.offset / row_bytes;
  for (std::size_t done = 0, lead = piece.offset % row_bytes; done < piece.size; lead = 0, ++row) {
    const std::size_t y = extent.first[1] + row % extent.points(1);
    const std::size_t size = std::min(row_bytes - lead, piece.size - done);
    visit(extent.first[2] + row / extent.points(1), (y * whole[0] + extent.first[0]) * tuple + lead,
          done, size);
    done += size;
  }
}

std::size_t plane_bytes_of(const ExNode& node, const Part& part) {
  const Index3 whole = node.box_of(part).whole;
  return whole[0] * whole[1] * part.tuple_bytes();
}

Bytes bytes_in(const std::shared_ptr<const std::byte>& data, std::size_t size) {
  return {data, {reinterpret_cast<const char*>(data.get()), size}};
}

// The high bytes of neighbouring numbers are alike and the low ones are not, so the bytes are
// sorted by their place in the number before they are compressed.
enum class Direction : bool { to_places, to_numbers };

template <std::size_t Width, Direction Way>
void regroup(const char* __restrict in, char* __restrict out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t place = 0; place < Width; ++place) {
      if constexpr (Way == Direction::to_places) {
        out[place * count + i] = in[i * Width + place];
      } else {
        out[i * Width + place] = in[place * count + i];
      }
    }
  }
}

template <Direction Way>
Bytes regrouped(const Bytes& bytes, ScalarType type) {
  if (scalar_size(type) == 1) return bytes;
  const Buffer<char> out(bytes.size());
  visit_scalar(type, [&]<class T>(std::type_identity<T>) {
    regroup<sizeof(T), Way>(bytes.view.data(), out.data(), out.size() / sizeof(T));
  });
  return bytes_in(out.owner(), out.size());
}

// Nothing unless it saves a quarter: less would cost more time than it saves on a fast network.
std::optional<Bytes> compressed(const Bytes& bytes, ScalarType type) {
  const Bytes places = regrouped<Direction::to_places>(bytes, type);
  const Buffer<char> out(bytes.size() / 4 * 3);
  const std::size_t size =
      ZSTD_compress(out.data(), out.size(), places.view.data(), places.size(), 1);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  // A copy, since what waits to be sent is bounded by its size, not by the room that it holds.
  return Bytes::from(std::string(out.data(), size));
}

Bytes sample_of(std::string_view bytes) {
  constexpr std::size_t stretch = 8 << 10;
  constexpr std::size_t stretches = 8;
  std::string sample;
  for (std::size_t i = 0; i < stretches; ++i) {
    const std::size_t middle = bytes.size() * (2 * i + 1) / (2 * stretches);
    sample += bytes.substr(middle / sizeof(double) * sizeof(double), stretch);
  }
  return Bytes::from(std::move(sample));
}

}  // namespace

Array gather_piece(const ExNode& node, const Piece& piece, const Array& whole) {
  const Part& part = node.parts[piece.part];
  const Buffer<std::byte> own(piece.size);
  const std::size_t plane_bytes = plane_bytes_of(node, part);
  if (node.holds_volume()) {
    // The rows of a narrow block are far apart, and bring in many times their size. If its planes
    // are few enough they stay for the pieces beside it, which would otherwise map them again.
    constexpr std::size_t most_resident = 16 << 20;
    constexpr std::size_t most_shared = 80 << 20;
    const auto [first, last] = planes_of(node, piece);
    const bool shares_planes = (last - first + 1) * plane_bytes <= most_shared;
    std::size_t begin = first * plane_bytes;
    release_mapped(whole, 0, begin);
    for_each_run(node, piece, [&](std::size_t z, std::size_t at, std::size_t to, std::size_t size) {
      const std::size_t end = z * plane_bytes + at + size;
      std::memcpy(&own[to], whole.data.get() + end - size, size);
      if (!shares_planes && (end - begin > most_resident || to + size == piece.size)) {
        release_mapped(whole, std::exchange(begin, end), end);
      }
    });
  } else {
    std::memcpy(own.data(), whole.data.get() + piece.offset, piece.size);
    release_mapped(whole, piece.offset, piece.offset + piece.size);
  }
  return {part.form.type, part.form.components, piece.size / part.tuple_bytes(), own.owner()};
}

std::array<std::size_t, 2> planes_of(const ExNode& node, const Piece& piece) {
  const Part& part = node.parts[piece.part];
  const Extent extent = node.box_of(part).extent;
  const std::size_t layer = extent.points(0) * extent.points(1) * part.tuple_bytes();
  return {extent.first[2] + piece.offset / layer,
          extent.first[2] + (piece.offset + piece.size - 1) / layer};
}

bool begins_earlier(const ExNode& node, const Piece& a, const Piece& b) {
  return planes_of(node, a)[0] < planes_of(node, b)[0];
}

void scatter_piece(const ExNode& node, const Piece& piece, const std::byte* values,
                   std::byte* planes, std::size_t plane_count) {
  const std::size_t plane_bytes = plane_bytes_of(node, node.parts[piece.part]);
  for_each_run(node, piece, [&](std::size_t z, std::size_t at, std::size_t from, std::size_t size) {
    std::memcpy(planes + z % plane_count * plane_bytes + at, values + from, size);
  });
}

Bytes encode_piece(const Array& values) {
  constexpr std::size_t worth_a_sample = 256 << 10;
  const Bytes plain = bytes_in(values.data, values.size() * scalar_size(values.type));
  const bool promising =
      plain.size() < worth_a_sample || compressed(sample_of(plain.view), values.type);
  return promising ? compressed(plain, values.type).value_or(plain) : plain;
}

std::optional<Bytes> decode_piece(const Bytes& stored, std::size_t size, ScalarType type) {
  if (stored.size() == size) return stored;
  const Buffer<char> places(size);
  if (ZSTD_decompress(places.data(), size, stored.view.data(), stored.size()) != size) {
    return std::nullopt;
  }
  return regrouped<Direction::to_numbers>(bytes_in(places.owner(), size), type);
}

}  // namespace codims::exnode
