#include "engine/grid/output_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include "engine/grid/keys.hpp"

namespace codims {

std::string path_digest(const std::string& path) {
  return hash_block(std::filesystem::weakly_canonical(std::filesystem::absolute(path)).native())
      .hex();
}

// The file itself is replaced on each write, so it cannot hold the lock.
FileHandle lock_output(const std::string& path, const std::function<void()>& when_taken) {
  const std::string folder = codims_home() + "/locks";
  make_private_folder(folder);
  FileHandle lock = FileHandle::open(folder + "/" + path_digest(path) + ".lock", O_RDWR | O_CREAT);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    when_taken();
    flock(lock.number(), LOCK_EX);
  }
  return lock;
}

}  // namespace codims
