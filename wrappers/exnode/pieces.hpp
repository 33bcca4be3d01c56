#pragma once

#include <optional>

#include "wrappers/exnode/exnode.hpp"

// The bytes of a piece: as they lie in their whole array, alone, and as they are stored.
namespace codims::exnode {

// The piece's own tuples, copied out of the whole array, whose earlier pages are given back. So
// take an array's pieces in the order of `begins_earlier`, and release the array after the last.
Array gather_piece(const ExNode& node, const Piece& piece, const Array& whole);

// The first and the last plane of the whole array that the piece has tuples in.
std::array<std::size_t, 2> planes_of(const ExNode& node, const Piece& piece);

bool begins_earlier(const ExNode& node, const Piece& a, const Piece& b);

// Plane z of the whole array is at place z % `plane_count` in `planes`.
void scatter_piece(const ExNode& node, const Piece& piece, const std::byte* values,
                   std::byte* planes, std::size_t plane_count);

// Compressed if that pays, in which case it is smaller.
Bytes encode_piece(const Array& values);

// Nothing if the bytes do not hold a piece of that size.
std::optional<Bytes> decode_piece(const Bytes& stored, std::size_t size, ScalarType type);

}  // namespace codims::exnode
