#pragma once

#include <dlfcn.h>

extern "C" void __tsan_acquire(void* address);
extern "C" void __tsan_release(void* address);

namespace codims::testing {

// The library's own form of a function that the program defines in its place.
template <class Function>
Function* original(Function* replacement) {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(replacement), &found);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, found.dli_sname));
}

// Calls __tsan_acquire or __tsan_release at the end of a scope, even if that is by an exception.
template <void (*Mark)(void*)>
struct AtExit {
  void* address;
  ~AtExit() { Mark(address); }
};

}  // namespace codims::testing
