#pragma once

#include <codims/boundary.hpp>

#include "engine/jobs/protocol.hpp"

namespace codims::jobs {

// Something that a worker asks its client for: a few fields, and any amount of bulk.
struct Parcel {
  std::string head = {};
  std::vector<Bytes> bulks = {};
};

// A parcel with each large bulk replaced by the hashes of its pieces, which nodes keep in their
// caches. Pieces are numbered through all bulks.
struct Manifest {
  struct Bulk {
    std::uint64_t size = 0;
    std::string bytes;  // if it is small
    std::vector<BlockHash> pieces;
  };
  std::string head;
  std::vector<Bulk> bulks;

  static Manifest of(const Parcel& parcel);
};
auto parts(Is<Manifest::Bulk> auto& b) { return std::tie(b.size, b.bytes, b.pieces); }
auto parts(Is<Manifest> auto& m) { return std::tie(m.head, m.bulks); }

inline constexpr std::size_t piece_bytes = usual_block_bytes;
std::vector<Bytes> pieces_of(const Parcel& parcel);

// The parts of a data set. A snapshot with the geometry of the first has a null one.
struct Description {
  std::vector<double> times;
  std::vector<FieldInfo> fields;
};
Parcel pack(const Description& description);
Parcel pack(const Geometry* geometry);
Parcel pack(const Array& array);
Description unpack_description(const Parcel& parcel);
std::shared_ptr<const Geometry> unpack_geometry(const Parcel& parcel);
Array unpack_array(const Parcel& parcel);

}  // namespace codims::jobs
