#pragma once

#include <doctest/doctest.h>
#include <sqlite3.h>

#include <string>

namespace codims::testing {

// Another user of a SQLite file. It keeps the locks that its statements take for as long as it
// lives.
class Outsider {
 public:
  Outsider(const std::string& path, const char* sql) {
    REQUIRE(sqlite3_open(path.c_str(), &connection_) == SQLITE_OK);
    const auto keep = [](void* answer, int /*count*/, char** values, char** /*names*/) {
      *static_cast<std::string*>(answer) = values[0];
      return 0;
    };
    REQUIRE(sqlite3_exec(connection_, sql, keep, &answer_, nullptr) == SQLITE_OK);
  }
  Outsider(const Outsider&) = delete;
  Outsider& operator=(const Outsider&) = delete;
  ~Outsider() { sqlite3_close(connection_); }

  // The first value of the last row.
  const std::string& answer() const { return answer_; }

 private:
  sqlite3* connection_ = nullptr;
  std::string answer_;
};

inline std::string run_outside(const std::string& path, const char* sql) {
  return Outsider(path, sql).answer();
}

}  // namespace codims::testing
