#include "metadata/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace codims::metadata {
namespace {

using Cause = StoreError::Cause;

int bind_parameter(sqlite3_stmt* statement, int position, const Value& value) {
  if (value.is_null()) return sqlite3_bind_null(statement, position);
  if (value.type() == Type::real) return sqlite3_bind_double(statement, position, value.real());
  if (value.type() != Type::text) return sqlite3_bind_int64(statement, position, value.integer());
  return sqlite3_bind_text64(statement, position, value.text().data(), value.text().size(), nullptr,
                             SQLITE_UTF8);
}

Value column_value(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER: return sqlite3_column_int64(statement, column);
    case SQLITE_FLOAT: return sqlite3_column_double(statement, column);
    case SQLITE_TEXT: break;
    default: return {};
  }
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  return std::string(text, static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
}

}  // namespace

void Store::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

Store::Store(std::string home, Format format, const std::atomic<bool>* cancelled)
    : home_(std::move(home)),
      path_(home_ + "/" + format.file),
      format_(std::move(format)),
      cancelled_(cancelled) {}

void Store::read(Patience patience, const std::function<void()>& body) {
  deadline_ = std::chrono::steady_clock::now() + patience;
  if (!connect()) return;
  const std::size_t latest = format_.migrations.size();
  std::size_t found = 0;
  try {
    transact("BEGIN", [&] {
      found = version();
      if (found >= latest) body();
    });
  } catch (const StoreError&) {
    if (found > latest) refuse_newer(found);
    throw;
  }
  if (found > 0 && found < latest) write(patience, body);
}

void Store::write(Patience patience, const std::function<void()>& body) {
  deadline_ = std::chrono::steady_clock::now() + patience;
  if (!connect()) {
    create();
    if (!connect()) fail(Cause::other, "it was removed as it was made");
  }
  transact("BEGIN IMMEDIATE", [&] {
    const std::size_t found = version();
    if (found > format_.migrations.size()) refuse_newer(found);
    for (std::size_t step = found; step < format_.migrations.size(); ++step) {
      run_script(fmt::format("{}; PRAGMA application_id = {}; PRAGMA user_version = {}",
                             format_.migrations[step], format_.application_id, step + 1));
    }
    body();
  });
}

Rows Store::run(const char* sql, const std::vector<Value>& parameters) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int position = 0;
  for (const Value& value : parameters) check(bind_parameter(statement, ++position, value));

  Rows rows;
  for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) check(status);
    std::vector<Value>& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      row.push_back(column_value(statement, column));
    }
  }
  return rows;
}

void Store::set_aside() {
  // If it has moved, another process was first, and the file at the path is a new one.
  std::error_code ignored;
  if (!connection_ || !has_moved()) std::filesystem::rename(path_, path_ + ".damaged", ignored);
  connection_.reset();
}

// False if there is no file.
bool Store::connect() {
  if (connection_ && !has_moved()) return true;
  connection_.reset();
  if (home_.empty()) return false;
  struct stat file = {};
  if (stat(path_.c_str(), &file) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return false;
    fail(Cause::other, std::strerror(errno));
  }
  if (!S_ISREG(file.st_mode)) fail(Cause::other, "it is not a regular file");

  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  try {
    check(status);
    sqlite3_busy_handler(opened, keep_waiting, this);
    // The journal stays SQLite's default: a write-ahead log would not work in a home on NFS.
    run_script(fmt::format("PRAGMA foreign_keys = ON; PRAGMA synchronous = {}",
                           format_.durable ? "EXTRA" : "OFF"));
  } catch (const Error&) {
    connection_.reset();
    throw;
  }
  return true;
}

// SQLite would make a file that everyone can read. It gives a journal the mode of its database.
void Store::create() {
  if (home_.empty()) {
    throw StoreError(Cause::other, "there is no folder for the catalog",
                     "the viewer never has one; elsewhere, set CODIMS_HOME or HOME");
  }
  std::filesystem::path folder;
  for (const std::filesystem::path& part : std::filesystem::path(home_)) {
    folder /= part;
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
      fail(Cause::other, std::strerror(errno));
    }
  }
  const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0 && errno != EEXIST) fail(Cause::other, std::strerror(errno));
  if (file >= 0) close(file);
}

bool Store::has_moved() const {
  int moved = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

void Store::transact(const char* begin, const std::function<void()>& body) {
  try {
    run(begin);
    body();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

// 0 for a file that holds nothing yet.
std::size_t Store::version() {
  const auto number = [&](const char* sql) { return run(sql).at(0).at(0).integer(); };
  if (number("PRAGMA application_id") == format_.application_id) {
    return static_cast<std::size_t>(number("PRAGMA user_version"));
  }
  if (number("SELECT count(*) FROM sqlite_schema") > 0) {
    fail(Cause::other, "it is another program's database");
  }
  return 0;
}

void Store::run_script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Store::check(int status) const {
  if (status == SQLITE_OK) return;
  if (status == SQLITE_BUSY) {
    if (cancelled_ != nullptr && *cancelled_) {
      throw Error(ErrorKind::cancelled, "the query was cancelled");
    }
    fail(Cause::locked, "another process has locked it");
  }
  const char* reason = sqlite3_errmsg(connection_.get());
  // The statements are ours, so a plain error means that the tables are not as they were made.
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR) {
    fail(Cause::damaged, fmt::format("it is damaged ({})", reason));
  }
  fail(Cause::other, reason);
}

int Store::keep_waiting(void* store, int /*attempts*/) {
  const Store& self = *static_cast<Store*>(store);
  if (self.cancelled_ != nullptr && *self.cancelled_) return 0;
  if (std::chrono::steady_clock::now() >= self.deadline_) return 0;
  sqlite3_sleep(1);
  return 1;
}

void Store::fail(Cause cause, std::string_view reason) const {
  throw StoreError(cause, fmt::format("cannot use the catalog \"{}\": {}", path_, reason),
                   cause == Cause::locked    ? "try again when that process has finished"
                   : cause == Cause::damaged ? "restore it from a backup, or move it away to start "
                                               "with an empty one"
                                             : "set CODIMS_HOME to a folder that you can write");
}

void Store::refuse_newer(std::size_t version) const {
  throw StoreError(Cause::other,
                   fmt::format("the catalog \"{}\" has version {}, and this CoDIMS knows only {}",
                               path_, version, format_.migrations.size()),
                   "use a newer CoDIMS, or set CODIMS_HOME to another folder");
}

}  // namespace codims::metadata
