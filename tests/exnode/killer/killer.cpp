// Preloaded into a program, this kills it just before its KILL_AT-th change to a file or a name.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

std::atomic<long> changes{0};

template <class Result, class... Arguments>
Result pass_on(const char* name, bool counts, Arguments... arguments) {
  const char* fatal = std::getenv("KILL_AT");
  if (counts && fatal != nullptr && ++changes == std::strtol(fatal, nullptr, 10)) raise(SIGKILL);
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

bool is_file(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

// The C library's headers have given these their linkage.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t write(int file, const void* bytes, size_t size) {
  return pass_on<ssize_t>("write", is_file(file), file, bytes, size);
}
ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return pass_on<ssize_t>("pwrite", true, file, bytes, size, offset);
}
ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return pass_on<ssize_t>("pwrite64", true, file, bytes, size, offset);
}
int rename(const char* from, const char* to) noexcept {
  return pass_on<int>("rename", true, from, to);
}
int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return pass_on<int>("linkat", true, from_folder, from, to_folder, to, flags);
}
int unlink(const char* path) noexcept { return pass_on<int>("unlink", true, path); }
int remove(const char* path) noexcept { return pass_on<int>("remove", true, path); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
