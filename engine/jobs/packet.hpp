#pragma once

#include <codims/batch.hpp>
#include <codims/wire.hpp>

// A packet is batches as bytes, one after another.
namespace codims::jobs {

// An object that several rows of a column share is encoded once.
std::string encode_packet(std::span<const Batch> batches);

// Throws a data error if the bytes are damaged. Empty batches are left out.
std::vector<Batch> decode_packet(std::string_view bytes, const Registry& registry);

}  // namespace codims::jobs
