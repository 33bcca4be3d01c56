#include "engine/grid/private_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <codims/error.hpp>
#include <cstring>

namespace codims {
namespace {

std::string parent_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

}  // namespace

FileHandle::~FileHandle() {
  if (number_ >= 0) close(number_);
}

FileHandle FileHandle::open(const std::string& path, int flags) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (number < 0) throw_file_error("open", path);
  return FileHandle(number);
}

void FileHandle::write(std::string_view bytes, const std::string& path) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(number_, bytes.data(), bytes.size());
    if (count < 0) throw_file_error("write", path);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void throw_file_error(std::string_view verb, const std::string& path) {
  throw Error(ErrorKind::resource,
              fmt::format("cannot {} \"{}\": {}", verb, path, std::strerror(errno)));
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void make_private_folder(const std::string& path) {
  if (file_exists(path)) return;
  const std::string parent = parent_of(path);
  if (parent != path) make_private_folder(parent);
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw_file_error("make", path);
  sync_folder(parent);
}

void sync_folder(const std::string& path) {
  if (fsync(FileHandle::open(path, O_RDONLY).number()) != 0) throw_file_error("write", path);
}

void save_private_file(const std::string& path, std::string_view text, IfPresent if_present) {
  std::string draft = path + ".XXXXXX";
  const FileHandle file(mkostemp(draft.data(), O_CLOEXEC));
  if (file.number() < 0) throw_file_error("write", path);
  try {
    file.write(text, path);
    const auto place = if_present == IfPresent::keep ? link : rename;
    if (fsync(file.number()) != 0 || (place(draft.c_str(), path.c_str()) != 0 && errno != EEXIST)) {
      throw_file_error("write", path);
    }
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
  unlink(draft.c_str());
  sync_folder(parent_of(path));
}

}  // namespace codims
