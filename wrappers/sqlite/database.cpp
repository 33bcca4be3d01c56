#include "wrappers/sqlite/database.hpp"

#include <fmt/core.h>

#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <codims/runtime.hpp>
#include <cstring>

#include "wrappers/sqlite/opening.hpp"

namespace codims::sqlite {
namespace {

int is_cancelled(void* runtime) {
  try {
    static_cast<Runtime*>(runtime)->check_cancelled();
    return 0;
  } catch (const Error&) {
    return 1;
  }
}

int bind_value(sqlite3_stmt* statement, int position, const Value& value) {
  if (value.type() == Type::integer)
    return sqlite3_bind_int64(statement, position, value.integer());
  if (value.type() == Type::real) return sqlite3_bind_double(statement, position, value.real());
  return sqlite3_bind_text64(statement, position, value.text().data(), value.text().size(),
                             SQLITE_TRANSIENT,  // NOLINT(performance-no-int-to-ptr)
                             SQLITE_UTF8);
}

}  // namespace

std::string quote_name(std::string_view name) {
  std::string quoted(1, '"');
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string Database::file_name(const std::string& path) {
  return fmt::format("{}{}", path.starts_with('/') ? "" : "./", path);
}

Database::Database(const std::string& path, Access access, Runtime& runtime, std::string shown_path)
    : path_(std::move(shown_path)), access_(access), runtime_(runtime) {
  if (path_.empty()) path_ = path;
  check_confinement(file_name(path));
  follow_confinement();
  if (access == Access::write) {
    connect(file_name(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    return;
  }
  connect(file_name(path), SQLITE_OPEN_READONLY);
  if (const std::optional<Opening> better = better_opening(connection_.get())) {
    connect(better->name, better->flags);
    run("PRAGMA query_only = ON");
  }
}

void Database::connect(const std::string& name, int flags) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check(status);
  constexpr int patience_ms = 10'000;
  constexpr int steps_between_checks = 100'000;
  sqlite3_busy_timeout(opened, patience_ms);
  sqlite3_progress_handler(opened, steps_between_checks, is_cancelled, &runtime_);
  // The file may come from anywhere, so its views may not call functions with side effects.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  runtime_.check_cancelled();
  if (sqlite3_extended_errcode(connection_.get()) == SQLITE_READONLY_ROLLBACK) {
    throw Error(
        ErrorKind::data,
        fmt::format("cannot read \"{}\": a program ended while it was writing to it", path_),
        "open it once in sqlite3, as a user who may write to it, to undo that write");
  }
  const int system_error = sqlite3_system_errno(connection_.get());
  const bool reading = access_ == Access::read;
  throw Error(reading ? ErrorKind::data : ErrorKind::resource,
              fmt::format("cannot {} \"{}\": {}", reading ? "read" : "write", path_,
                          status == SQLITE_CANTOPEN && system_error != 0
                              ? std::strerror(system_error)
                              : sqlite3_errmsg(connection_.get())));
}

Statement Database::prepare(const std::string& sql, std::span<const Value> parameters) const {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr));
  Statement statement(prepared);
  int position = 0;
  for (const Value& value : parameters) check(bind_value(prepared, ++position, value));
  return statement;
}

bool Database::step(sqlite3_stmt* statement) const {
  const int status = sqlite3_step(statement);
  check(status);
  return status == SQLITE_ROW;
}

void Database::run(const std::string& sql, std::span<const Value> parameters) const {
  step(prepare(sql, parameters).get());
}

std::string_view text_of(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {text, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

std::string_view text_at(sqlite3_stmt* statement, int column) {
  return text_of(sqlite3_column_value(statement, column));
}

}  // namespace codims::sqlite
