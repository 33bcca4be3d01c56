// The address sanitizer's own operator new ends the program where the usual one throws, and we have
// errors for memory that is refused. Its form that returns null makes the same checked blocks.
#include <new>

namespace {

void* granted(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

void* operator new(std::size_t size) { return granted(operator new(size, std::nothrow)); }

void* operator new[](std::size_t size) { return granted(operator new[](size, std::nothrow)); }
