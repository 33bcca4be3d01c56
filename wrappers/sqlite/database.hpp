#pragma once

#include <sqlite3.h>

#include <codims/value.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace codims {
class Runtime;
}

namespace codims::sqlite {

std::string quote_name(std::string_view name);

struct Finalize {
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};
using Statement = std::unique_ptr<sqlite3_stmt, Finalize>;

// One connection, for one thread at a time. Closing it undoes an unfinished transaction.
class Database {
 public:
  enum class Access : std::uint8_t { read, write };

  // Errors name `shown_path`, if that is given, in place of the file.
  Database(const std::string& path, Access access, Runtime& runtime, std::string shown_path = {});

  const std::string& path() const { return path_; }

  Statement prepare(const std::string& sql, std::span<const Value> parameters = {}) const;

  // Returns whether there is a row.
  bool step(sqlite3_stmt* statement) const;

  void run(const std::string& sql, std::span<const Value> parameters = {}) const;

  // Throws for a status that is an error.
  void check(int status) const;

  // As SQLite must be given a path, so that it cannot mistake it for a URI or ":memory:".
  static std::string file_name(const std::string& path);

 private:
  struct Close {
    void operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
  };

  void connect(const std::string& name, int flags);

  std::string path_;
  Access access_;
  Runtime& runtime_;
  std::unique_ptr<sqlite3, Close> connection_;
};

// Valid until the statement moves on. NULL gives empty text.
std::string_view text_of(sqlite3_value* value);
std::string_view text_at(sqlite3_stmt* statement, int column);

}  // namespace codims::sqlite
