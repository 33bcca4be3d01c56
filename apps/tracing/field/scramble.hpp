#pragma once

#include <cstdint>

namespace codims::tracing {

// One step of SplitMix64: every bit of the result depends on every bit of the value.
inline std::uint64_t scrambled(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

}  // namespace codims::tracing
