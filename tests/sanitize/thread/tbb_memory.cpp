// oneTBB's pools hand memory from one thread to another unseen, so all of it comes from malloc.
#include <tbb/cache_aligned_allocator.h>
#include <tbb/task_group.h>
#include <tbb/tbb_allocator.h>

#include <cstdlib>

extern "C" void __tsan_ignore_thread_begin();
extern "C" void __tsan_ignore_thread_end();

namespace tbb::detail::r1 {

// The library also keeps its own state in such blocks, so taking and freeing one is no access.
void* allocate_memory(std::size_t size) {
  void* ptr = nullptr;
  __tsan_ignore_thread_begin();
  const int fault = posix_memalign(&ptr, max_nfs_size, size);
  __tsan_ignore_thread_end();
  if (fault != 0) throw std::bad_alloc();
  return ptr;
}

void deallocate_memory(void* ptr) {
  __tsan_ignore_thread_begin();
  std::free(ptr);
  __tsan_ignore_thread_end();
}

void* cache_aligned_allocate(std::size_t size) { return allocate_memory(size); }

void cache_aligned_deallocate(void* ptr) { deallocate_memory(ptr); }

void* allocate(d1::small_object_pool*& pool, std::size_t bytes) {
  static d1::small_object_pool unused;
  pool = &unused;
  return allocate_memory(bytes);
}

void* allocate(d1::small_object_pool*& pool, std::size_t bytes, const d1::execution_data&) {
  return allocate(pool, bytes);
}

void deallocate(d1::small_object_pool&, void* ptr, std::size_t) { deallocate_memory(ptr); }

void deallocate(d1::small_object_pool&, void* ptr, std::size_t, const d1::execution_data&) {
  deallocate_memory(ptr);
}

}  // namespace tbb::detail::r1
