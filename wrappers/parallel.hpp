#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace codims {

// Calls `work(begin, end)` on all threads for consecutive blocks of `block_size` that cover
// [0, count). The caller takes up no other task meanwhile, so it may hold a lock. If blocks throw,
// the first one's exception is passed on, whatever the number of threads.
void for_blocks(std::size_t count, std::size_t block_size,
                const std::function<void(std::size_t begin, std::size_t end)>& work);

// The same with blocks of one.
void for_each_index(std::size_t count, const std::function<void(std::size_t index)>& work);

// Work that many tasks need, and that the first to need it starts. The threads of the others help
// with its calls of for_blocks while they wait.
class SharedWork {
 public:
  explicit SharedWork(std::function<void()> work);
  ~SharedWork();

  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace codims
