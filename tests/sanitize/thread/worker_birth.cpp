// The thread sanitizer takes every clone for a fork, and would wreck the state of a parent that
// shares its memory. So here a worker is born with a copy.
#include <sched.h>

extern "C" {

int __interceptor_clone(int (*start)(void*), void* stack, int flags, void* argument, ...);

int clone(int (*start)(void*), void* stack, int flags, void* argument, ...) noexcept {
  return __interceptor_clone(start, stack, flags & ~CLONE_VM, argument, nullptr, nullptr, nullptr);
}

}  // extern "C"
