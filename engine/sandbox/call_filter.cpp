#include "engine/sandbox/call_filter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <codims/error.hpp>
#include <cstring>
#include <memory>

namespace codims {
namespace {

scmp_arg_cmp argument_is(unsigned index, scmp_datum_t value) {
  return {index, SCMP_CMP_EQ, value, 0};
}

scmp_arg_cmp bits_are(unsigned index, scmp_datum_t mask, scmp_datum_t value) {
  return {index, SCMP_CMP_MASKED_EQ, mask, value};
}

class CallFilter {
 public:
  CallFilter() { check(rules_ ? 0 : -ENOMEM); }

  // Takes names, because not every processor has every call.
  void allow(std::initializer_list<const char*> calls,
             std::initializer_list<scmp_arg_cmp> conditions = {},
             std::uint32_t action = SCMP_ACT_ALLOW) {
    for (const char* call : calls) {
      check(seccomp_rule_add_array(rules_.get(), action, seccomp_syscall_resolve_name(call),
                                   static_cast<unsigned>(conditions.size()), conditions.begin()));
    }
  }

  // The C library then uses an older call, whose arguments a filter can see.
  void hide(const char* call) { allow({call}, {}, SCMP_ACT_ERRNO(ENOSYS)); }

  void load() {
    check(seccomp_attr_set(rules_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
    check(seccomp_load(rules_.get()));
  }

 private:
  static void check(int result) {
    if (result == 0) return;
    throw Error(ErrorKind::resource,
                fmt::format("the sandbox cannot use seccomp: {}", std::strerror(-result)));
  }

  std::unique_ptr<void, void (*)(void*)> rules_{seccomp_init(SCMP_ACT_ERRNO(EPERM)),
                                                seccomp_release};
};

void allow_memory(CallFilter& filter) {
  filter.allow({"brk", "munmap", "mremap", "mprotect"});
  // The memory limit would miss shared memory with no file, huge pages, and what poses as a stack.
  constexpr unsigned uncounted = MAP_GROWSDOWN | MAP_HUGETLB;
  filter.allow({"mmap"}, {bits_are(3, uncounted | MAP_SHARED, 0)});
  filter.allow({"mmap"}, {bits_are(3, uncounted | MAP_ANONYMOUS, 0)});
  filter.allow({"memfd_create"}, {bits_are(1, MFD_HUGETLB, 0)});
  // Advice from this number on damages the machine's memory.
  filter.allow({"madvise"}, {{2, SCMP_CMP_LT, MADV_HWPOISON, 0}});
}

void allow_threads(CallFilter& filter) {
  filter.allow({"futex", "set_robust_list", "rseq", "membarrier", "sched_yield",
                "sched_getaffinity", "getcpu", "exit", "exit_group"});
  constexpr unsigned thread = CLONE_THREAD | CLONE_VM | CLONE_SIGHAND | CLONE_FILES | CLONE_FS;
  constexpr unsigned optional =
      CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  filter.allow({"clone"}, {bits_are(0, ~scmp_datum_t{optional}, thread)});
  filter.hide("clone3");
  filter.allow({"sched_setaffinity"}, {argument_is(0, 0)});
  filter.allow({"prctl"}, {argument_is(0, PR_SET_NAME)});
}

void allow_own_state(CallFilter& filter) {
  filter.allow({"getpid",       "gettid",      "getuid",          "geteuid",      "getgid",
                "getegid",      "getrlimit",   "getrusage",       "times",        "sysinfo",
                "uname",        "getrandom",   "clock_gettime",   "clock_getres", "gettimeofday",
                "time",         "nanosleep",   "clock_nanosleep", "rt_sigaction", "rt_sigprocmask",
                "rt_sigreturn", "sigaltstack", "restart_syscall"});
  filter.allow({"prlimit64"}, {argument_is(0, 0), argument_is(2, 0)});
  filter.allow({"kill", "tgkill"}, {argument_is(0, static_cast<scmp_datum_t>(getpid()))});
}

void allow_descriptors(CallFilter& filter) {
  filter.allow({"read",     "readv",   "pread64",   "preadv", "write",      "writev",
                "pwrite64", "pwritev", "sendmsg",   "sendto", "recvmsg",    "recvfrom",
                "shutdown", "lseek",   "ftruncate", "fstat",  "getdents64", "fadvise64",
                "close",    "dup",     "dup2",      "dup3",   "pipe2",      "eventfd2",
                "poll",     "ppoll"});
  filter.allow({"newfstatat"}, {bits_are(3, AT_EMPTY_PATH, AT_EMPTY_PATH)});
  // The other commands lock files, or have signals sent to a process.
  for (const unsigned command :
       {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_ADD_SEALS, F_GET_SEALS}) {
    filter.allow({"fcntl"}, {argument_is(1, command)});
  }
}

// Landlock does not look at O_PATH, nor at O_TRUNC in its first versions.
void allow_reading_paths(CallFilter& filter) {
  filter.allow({"openat"}, {bits_are(2, O_ACCMODE | O_CREAT | O_TRUNC | O_PATH, O_RDONLY)});
  filter.allow({"newfstatat"}, {bits_are(3, AT_EMPTY_PATH, 0)});
  filter.allow({"stat", "lstat"});  // the same, from libraries built for glibc before 2.33
  filter.allow({"access", "faccessat", "faccessat2", "readlink", "readlinkat", "getcwd"});
}

}  // namespace

void filter_system_calls(FileAccess access) {
  CallFilter filter;
  allow_memory(filter);
  allow_threads(filter);
  allow_own_state(filter);
  allow_descriptors(filter);
  if (access == FileAccess::listed) allow_reading_paths(filter);
  filter.load();
}

}  // namespace codims
