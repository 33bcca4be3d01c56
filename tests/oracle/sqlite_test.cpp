// Compares the answers to random queries with SQLite's. ORACLE_QUERIES sets how many, and
// ORACLE_SEED the seed of the first set of tables.
#include <doctest/doctest.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <variant>

#include "tests/oracle/generator.hpp"
#include "tests/support/local_nodes.hpp"
#include "tests/support/session.hpp"

namespace codims::testing {
namespace {

constexpr std::uint64_t queries_per_seed = 25;

using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;
using Cells = std::vector<Cell>;
using Rows = std::vector<Cells>;

class Sqlite {
 public:
  explicit Sqlite(const std::string& statements) {
    sqlite3_open(":memory:", &database_);
    // A build with ICU, as conda's is, would also raise accented letters.
    const auto upper = [](sqlite3_context* call, int, sqlite3_value** arguments) {
      const unsigned char* letters = sqlite3_value_text(arguments[0]);
      if (letters == nullptr) return;
      std::string text = reinterpret_cast<const char*>(letters);
      for (char& letter : text) {
        if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
      }
      sqlite3_result_text(call, sqlite3_mprintf("%s", text.c_str()), -1, sqlite3_free);
    };
    sqlite3_create_function(database_, "upper", 1, SQLITE_UTF8, nullptr, upper, nullptr, nullptr);
    // SQLite 3.40 can lose a subquery's value when it flattens the right side of a LEFT JOIN.
    constexpr int query_flattener = 1;
    sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, database_, query_flattener);
    check(sqlite3_exec(database_, statements.c_str(), nullptr, nullptr, nullptr));
  }
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite() { sqlite3_close(database_); }

  Rows run(const std::string& query) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(database_, query.c_str(), -1, &statement, nullptr));
    Rows rows;
    while (sqlite3_step(statement) == SQLITE_ROW) {
      Cells& row = rows.emplace_back();
      for (int i = 0; i < sqlite3_column_count(statement); ++i) row.push_back(cell(statement, i));
    }
    check(sqlite3_finalize(statement));
    return rows;
  }

 private:
  static Cell cell(sqlite3_stmt* statement, int column) {
    switch (sqlite3_column_type(statement, column)) {
      case SQLITE_NULL: return {};
      case SQLITE_INTEGER: return std::int64_t{sqlite3_column_int64(statement, column)};
      case SQLITE_FLOAT: return sqlite3_column_double(statement, column);
      default: return reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
    }
  }

  void check(int status) const {
    if (status != SQLITE_OK) FAIL("SQLite: ", std::string(sqlite3_errmsg(database_)));
  }

  sqlite3* database_ = nullptr;
};

Cell cell_of(const Value& value) {
  switch (value.type().kind()) {
    case Type::boolean: return std::int64_t{value.boolean()};
    case Type::integer: return value.integer();
    case Type::real: return value.real();
    case Type::text: return value.text();
    default: return {};
  }
}

Rows rows_of(const Batch& batch) {
  Rows rows(batch.rows);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    for (const Column& column : batch.columns) rows[row].push_back(cell_of(column.get(row)));
  }
  return rows;
}

// SQLite computes log10 and log2 through the natural logarithm, so the last digits may differ.
bool agree(const Cell& ours, const Cell& theirs) {
  const double* a = std::get_if<double>(&ours);
  const double* b = std::get_if<double>(&theirs);
  return ours == theirs ||
         (a != nullptr && b != nullptr && std::abs(*a - *b) < 1e-14 * std::abs(*b));
}

std::string text_of(const Rows& rows, Rows::const_iterator row) {
  std::string text = "of " + std::to_string(rows.size()) + " rows:";
  if (row == rows.end()) return text;
  for (const Cell& cell : *row) {
    const auto to_value = []<class T>(const T& held) -> Value {
      if constexpr (std::is_same_v<T, std::monostate>) return {};
      if constexpr (!std::is_same_v<T, std::monostate>) return held;
    };
    text += " " + std::visit(to_value, cell).to_sql();
  }
  return text;
}

void compare(Rows ours, Rows theirs, bool ordered) {
  if (!ordered) {
    std::sort(ours.begin(), ours.end());
    std::sort(theirs.begin(), theirs.end());
  }
  const auto differing = std::mismatch(
      ours.begin(), ours.end(), theirs.begin(), theirs.end(), [](const Cells& a, const Cells& b) {
        return std::equal(a.begin(), a.end(), b.begin(), b.end(), agree);
      });
  CHECK_MESSAGE((differing.first == ours.end() && differing.second == theirs.end()), "CoDIMS, ",
                text_of(ours, differing.first), "\nSQLite, ", text_of(theirs, differing.second));
}

std::uint64_t number_from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

void check_random_queries(std::uint64_t usual_count, const std::string& grid = {}) {
  const std::uint64_t count = number_from_environment("ORACLE_QUERIES", usual_count);
  std::uint64_t with_rows = 0;
  std::uint64_t seed = number_from_environment("ORACLE_SEED", 1);
  for (std::uint64_t done = 0; done < count; ++seed) {
    Generator generator(seed);
    Sqlite sqlite(generator.sqlite_tables());
    Session session(1 + seed % 3, {}, {}, grid);
    session.run(generator.codims_tables());
    for (std::uint64_t i = 0; i < queries_per_seed && done < count; ++i, ++done) {
      const RandomQuery query = generator.next();
      INFO("ORACLE_SEED=", seed, "\n", generator.codims_tables(), query.text);
      Rows expected = sqlite.run(query.text);
      with_rows += expected.empty() ? 0 : 1;
      try {
        compare(rows_of(session.run(query.text).batch), std::move(expected), query.ordered);
      } catch (const Error& error) {
        FAIL_CHECK(format_error(error, query.text));
      }
    }
  }
  // Empty answers would agree too easily.
  CHECK(with_rows >= count / 3);
}

}  // namespace

TEST_CASE("random queries agree with SQLite") { check_random_queries(500); }

TEST_CASE("random queries on a grid agree with SQLite") {
  const LocalNodes nodes(3);
  setenv("CODIMS_HOME", nodes.home().c_str(), 1);
  check_random_queries(100, nodes.grid_file());
}

}  // namespace codims::testing
