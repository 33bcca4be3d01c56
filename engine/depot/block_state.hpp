#pragma once

#include <cstdint>

// The numbers of these are part of the protocol.
namespace codims {

enum class BlockState : std::uint8_t { missing, good, corrupt };

enum class CheckDepth : std::uint8_t {
  presence,  // a block that is there counts as good
  content,   // each block is read and hashed
  readable,  // as for presence, but a cached block counts too, and as just used
};

enum class Keep : std::uint8_t {
  durable,  // until the owner removes the data set
  cache,    // until the room is needed; it can be read, but is no replica
};

}  // namespace codims
