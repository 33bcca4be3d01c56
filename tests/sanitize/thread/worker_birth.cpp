// The thread sanitizer takes every clone for a fork, and would wreck the state of a parent that
// shares its memory. So here a worker is born with a copy.
#include <sched.h>

extern "C" {

int __interceptor_clone(int (*fn)(void*), void* stack, int flags, void* arg, ...);

int clone(int (*fn)(void*), void* stack, int flags, void* arg, ...) noexcept {
  return __interceptor_clone(fn, stack, flags & ~CLONE_VM, arg, nullptr, nullptr, nullptr);
}

}  // extern "C"
