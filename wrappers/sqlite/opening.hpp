#pragma once

#include <sqlite3.h>

#include <optional>
#include <string>

// What opening a user's database takes beyond sqlite3_open_v2.
namespace codims::sqlite {

// Under a confinement, has SQLite check each file as it opens it, journals included.
void follow_confinement();

struct Opening {
  std::string name;
  int flags = 0;
};

// Takes a new read-only connection, and says how to open its file instead if that will not do.
std::optional<Opening> better_opening(sqlite3* reader);

}  // namespace codims::sqlite
