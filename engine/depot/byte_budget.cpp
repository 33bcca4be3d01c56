#include "engine/depot/byte_budget.hpp"

namespace codims {

void ByteBudget::when_free(std::uint64_t block_size, Work work) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.emplace_back(block_cost(block_size), std::move(work));
  }
  give_back(0);
}

void ByteBudget::give_back(std::size_t cost) {
  const std::lock_guard lock(mutex_);
  leased_ -= cost;
  while (!waiting_.empty() && leased_ + waiting_.front().first <= most_bytes) {
    leased_ += waiting_.front().first;
    workers_->post([self = shared_from_this(), next = std::move(waiting_.front())] {
      next.second(Lease(self.get(), [self, lent = next.first](void*) { self->give_back(lent); }));
    });
    waiting_.pop_front();
  }
}

}  // namespace codims
