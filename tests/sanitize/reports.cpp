// Gathers what the sanitizers print, in every process, in one file that `run` makes and reads. A
// worker has no environment and no standard error, and may open no file, so the file is mapped at
// the start. Its first eight bytes count those that follow.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

extern "C" void __sanitizer_print_stack_trace();

namespace {

std::atomic<std::uint64_t>* bytes_reported = nullptr;
std::uint64_t room_for_reports = 0;

[[gnu::constructor(101)]] void map_reports() {
  const int file = open(CODIMS_REPORTS, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  const auto size = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (start == MAP_FAILED) return;  // NOLINT(performance-no-int-to-ptr)
  bytes_reported = static_cast<std::atomic<std::uint64_t>*>(start);
  room_for_reports = size - sizeof *bytes_reported;
}

}  // namespace

// It runs inside the sanitizer, so it must call nothing that one intercepts.
extern "C" void __sanitizer_on_print(const char* text) {
  if (bytes_reported == nullptr) return;
  std::uint64_t size = 0;
  while (text[size] != '\0') ++size;
  const std::uint64_t at = bytes_reported->fetch_add(size);
  char* const reports = reinterpret_cast<char*>(bytes_reported + 1);
  for (std::uint64_t i = 0; i < size && at + i < room_for_reports; ++i) reports[at + i] = text[i];
}

// A bad index in the standard library would only abort a worker, and its task be tried again.
void std::__glibcxx_assert_fail(const char* file, int line, const char* function,
                                const char* condition) noexcept {
  for (const char* text : {"ERROR: ", condition, " fails in ", function, "\n"}) {
    __sanitizer_on_print(text);
  }
  std::fprintf(stderr, "%s:%d: %s fails in %s\n", file, line, condition, function);
  __sanitizer_print_stack_trace();
  std::abort();
}
