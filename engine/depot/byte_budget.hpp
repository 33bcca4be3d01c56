#pragma once

#include <algorithm>
#include <codims/block_store.hpp>

#include "engine/transport/worker_pool.hpp"

namespace codims {

// What a block on its way counts for. The surcharge bounds the number of small ones.
inline std::size_t block_cost(std::uint64_t size) {
  return std::min<std::uint64_t>(size, most_block_bytes) + (128 << 10);
}

// Lets copies of blocks begin in turn, while those that have begun hold little memory together.
class ByteBudget : public std::enable_shared_from_this<ByteBudget> {
 public:
  // The bytes are given back when its last copy is dropped.
  using Lease = std::shared_ptr<void>;
  using Work = std::function<void(const Lease&)>;

  explicit ByteBudget(std::shared_ptr<WorkerPool> workers) : workers_(std::move(workers)) {}

  // Never waits. The work runs on a worker.
  void when_free(std::uint64_t block_size, Work work);

 private:
  static constexpr std::size_t most_bytes = 48 << 20;

  void give_back(std::size_t cost);

  const std::shared_ptr<WorkerPool> workers_;
  std::mutex mutex_;
  std::deque<std::pair<std::size_t, Work>> waiting_;
  std::size_t leased_ = 0;
};

}  // namespace codims
