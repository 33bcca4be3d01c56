// What the sanitizers need in order to run in a worker's sandbox, so that the product needs
// nothing.
#include <sys/prctl.h>
#include <sys/resource.h>

extern "C" {

// A refused allocation must reach the program, which has an error for it. Freed memory is held back
// only briefly, because it counts against the memory limits that tests set.
const char* __asan_default_options() {
  return "allocator_may_return_null=1:quarantine_size_mb=8:malloc_context_size=12";
}

const char* __ubsan_default_options() { return "print_stacktrace=1"; }

const char* __tsan_default_options() { return "allocator_may_return_null=1:atexit_sleep_ms=0"; }

// Libraries that are not instrumented order their own memory with atomics that it cannot see.
const char* __tsan_default_suppressions() {
  return
      // What they themselves ask of the C library, and nothing that they call back. ZeroMQ's thread
      // deciphers each frame with libsodium.
      "called_from_lib:libtbb.so\n"
      "called_from_lib:libzmq.so\n"
      "called_from_lib:libsodium.so\n"
      // Its list of methods is a local static, whose guard it reads with such an atomic.
      "called_from_lib:libcpp-httplib.so\n"
      // ZeroMQ calls no code of ours, but shares our copies of std::string's.
      "race:libzmq.so\n"
      // The standard library counts who holds an exception, and the last of them destroys it.
      "race:^std::runtime_error::~runtime_error\n"
      "race:^codims::Error::~Error\n"
      "race:^std::__exception_ptr::exception_ptr::_M_release\n";
}

// The search for leaks needs ptrace, which the sandbox denies, as it does this question.
int __lsan_is_turned_off() { return prctl(PR_GET_SECCOMP) < 0 ? 1 : 0; }

// A sanitizer's terabytes of shadow count as data, so under a worker's hard limit nothing more
// could be mapped. The node's watch on the memory that a worker really holds still applies.
int setrlimit(int resource, const rlimit* rlimits) noexcept {
  if (resource == RLIMIT_DATA && rlimits->rlim_max != RLIM_INFINITY) return 0;
  return prlimit(0, static_cast<__rlimit_resource>(resource), rlimits, nullptr);
}

}  // extern "C"
