#include "wrappers/sqlite/opening.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <filesystem>
#include <fstream>
#include <mutex>

namespace codims::sqlite {
namespace {

int open_within_confinement(const char* path, int flags, int mode) {
  try {
    return open(HeldFolder(path).to(path).c_str(), flags | O_NOFOLLOW, mode);
  } catch (const Error&) {
    errno = EACCES;
    return -1;
  }
}

// Through SQLite's own descriptor, as closing another would drop this process's locks on the file.
bool has_write_ahead_mode(sqlite3* connection) {
  constexpr int read_version_offset = 19;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  char version = 0;
  file->pMethods->xRead(file, &version, 1, read_version_offset);
  return version == 2;
}

// One that ends in the journal's mark names a super-journal, which may be any file, and which
// SQLite would delete. Reading a folder from a stranger must not do that.
bool is_plain_journal(const char* path) {
  constexpr std::string_view mark = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
  std::string end(mark.size(), 0);
  const auto size = static_cast<std::streamsize>(end.size());
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) &&
         std::ifstream(path).seekg(-size, std::ios::end).read(end.data(), size) && end != mark;
}

std::string uri_of(std::string_view path) {
  std::string uri = "file:";
  for (const char letter : path) {
    const bool special = letter == '%' || letter == '?' || letter == '#';
    uri += special ? fmt::format("%{:02X}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return uri;
}

}  // namespace

void follow_confinement() {
  if (!files_are_confined()) return;
  static std::once_flag once;
  std::call_once(once, [] {
    sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
    system->xSetSystemCall(system, "open",
                           reinterpret_cast<sqlite3_syscall_ptr>(open_within_confinement));
  });
}

// A read-only connection cannot undo what a killed writer left half done. And for a database in
// WAL mode it makes two files and cannot remove them, which may then lock the owner out.
std::optional<Opening> better_opening(sqlite3* reader) {
  const char* path = sqlite3_db_filename(reader, "main");
  const bool lacks_log =
      has_write_ahead_mode(reader) && access(sqlite3_filename_wal(path), F_OK) != 0;
  if (!lacks_log && !is_plain_journal(sqlite3_filename_journal(path))) return std::nullopt;
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (access(path, W_OK) == 0 && access(folder.c_str(), W_OK) == 0) {
    return Opening{path, SQLITE_OPEN_READWRITE};
  }
  if (!lacks_log) return std::nullopt;
  // With no log, no program has it open, and all its rows are in the file.
  return Opening{uri_of(path) + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI};
}

}  // namespace codims::sqlite
