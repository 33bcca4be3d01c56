#pragma once

#include <algorithm>
#include <codims/buffer.hpp>
#include <cstdint>
#include <numeric>
#include <span>

namespace codims::tracing {

// The numbers below `count`, stably sorted by a small key. Those whose key is `key_count` or more
// are left out.
struct Groups {
  Buffer<std::uint32_t> starts;  // one for each key, and then the number of members
  Buffer<std::uint32_t> members;

  template <class Key>
  Groups(std::size_t count, std::size_t key_count, const Key& key_of) : starts(key_count + 1) {
    std::uint32_t* const next = starts.data();
    std::fill_n(next, key_count + 1, 0);
    for (std::size_t i = 0; i < count; ++i) {
      if (const std::size_t key = key_of(i); key < key_count) ++next[key];
    }
    std::partial_sum(next, next + key_count + 1, next);
    members = Buffer<std::uint32_t>(next[key_count]);
    for (std::size_t i = count; i-- > 0;) {
      if (const std::size_t key = key_of(i); key < key_count) {
        members[--next[key]] = static_cast<std::uint32_t>(i);
      }
    }
  }

  std::span<std::uint32_t> operator[](std::size_t key) const {
    return {members.data() + starts[key], members.data() + starts[key + 1]};
  }
};

}  // namespace codims::tracing
