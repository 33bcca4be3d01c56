#pragma once

#include <algorithm>
#include <codims/buffer.hpp>
#include <cstdint>
#include <span>
#include <utility>

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {

// The numbers below `count`, stably sorted by a small key. Those whose key is `key_count` or more
// are left out.
struct Groups {
  Buffer<std::uint32_t> starts;  // one for each key, and then the number of members
  Buffer<std::uint32_t> members;

  // Each thread counts and then places a run of the numbers, with counters of its own. Those take
  // at most twice the memory of the members.
  template <class Key>
  Groups(std::size_t count, std::size_t key_count, const Key& key_of) : starts(key_count + 1) {
    constexpr std::size_t shortest_run = 16384;
    const std::size_t runs = std::clamp<std::size_t>(
        2 * count / std::max(key_count, 2 * shortest_run), 1, thread_count());
    const Buffer<std::uint32_t> counters(runs * key_count);
    const auto for_each_member = [&](const auto& visit) {
      for_each_index(runs, 1, [&](std::size_t run) {
        std::uint32_t* const own = counters.data() + run * key_count;
        for (std::size_t i = run * count / runs, end = (run + 1) * count / runs; i < end; ++i) {
          if (const std::size_t key = key_of(i); key < key_count) visit(own[key], i);
        }
      });
    };
    std::fill(counters.begin(), counters.end(), 0);
    for_each_member([](std::uint32_t& counter, std::size_t) { ++counter; });
    std::uint32_t total = 0;
    for (std::size_t key = 0; key < key_count; ++key) {
      starts[key] = total;
      for (std::size_t i = key; i < counters.size(); i += key_count) {
        total += std::exchange(counters[i], total);
      }
    }
    starts[key_count] = total;
    members = Buffer<std::uint32_t>(total);
    for_each_member([to = members.data()](std::uint32_t& next, std::size_t i) {
      to[next++] = static_cast<std::uint32_t>(i);
    });
  }

  std::span<std::uint32_t> operator[](std::size_t key) const {
    return {members.data() + starts[key], members.data() + starts[key + 1]};
  }
};

}  // namespace codims::tracing
