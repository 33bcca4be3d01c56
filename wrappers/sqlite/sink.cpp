#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <codims/confinement.hpp>
#include <codims/files.hpp>
#include <cstdio>
#include <optional>

#include "wrappers/programs.hpp"
#include "wrappers/sinks/flat_columns.hpp"
#include "wrappers/sqlite/database.hpp"

namespace codims::sqlite {
namespace {

int bind_cell(sqlite3_stmt* statement, int position, const FlatColumn& column, std::size_t row) {
  if (column.is_null(row)) return sqlite3_bind_null(statement, position);
  switch (column.kind) {
    case Type::real: return sqlite3_bind_double(statement, position, column.at<double>(row));
    case Type::integer:
      return sqlite3_bind_int64(statement, position, column.at<std::int64_t>(row));
    case Type::boolean: return sqlite3_bind_int(statement, position, column.at<bool>(row) ? 1 : 0);
    default: break;
  }
  const auto text = column.at<std::string_view>(row);
  return sqlite3_bind_text64(statement, position, text.empty() ? "" : text.data(), text.size(),
                             SQLITE_STATIC, SQLITE_UTF8);
}

// The rows go into a database of their own, which at the end either becomes the file or is copied
// into it in one transaction. An existing file is thus locked only briefly, and the query may
// read from it.
class SqliteWriter final : public Writer {
 public:
  SqliteWriter(const SinkTarget& target, Runtime& runtime)
      : runtime_(runtime),
        path_(target.path),
        table_(target.options.has("table") ? target.options["table"].text() : "result"),
        columns_(flat_schema(target.schema)),
        draft_(path_) {
    if (draft_.draft_path().empty()) refuse_stream(path_);
    if (access(path_.c_str(), F_OK) == 0) {
      Database(path_, Database::Access::write, runtime).run("PRAGMA schema_version");
    }
    // Closing any descriptor of a file would drop the locks that SQLite holds on it.
    draft_.close();
    staging_.emplace(draft_.draft_path(), Database::Access::write, runtime, path_);
    staging_->run("PRAGMA journal_mode = OFF");
    staging_->run("PRAGMA synchronous = OFF");
    staging_->run("BEGIN");
    staging_->run(create_table());
    constexpr std::size_t values_at_once = 512;
    rows_at_once_ = std::max<std::size_t>(1, values_at_once / columns_.size());
    insert_one_ = staging_->prepare(insert(1));
    insert_many_ = staging_->prepare(insert(rows_at_once_));
  }

  std::function<void()> prepare(const Batch& rows) override {
    return [this, plain = plain_batch(rows)] {
      const std::vector<FlatColumn> columns = flat_columns(plain);
      for (std::size_t row = 0; row < plain.rows;) {
        const bool many = plain.rows - row >= rows_at_once_;
        sqlite3_stmt* statement = (many ? insert_many_ : insert_one_).get();
        int position = 0;
        for (const std::size_t end = row + (many ? rows_at_once_ : 1); row < end; ++row) {
          for (const FlatColumn& column : columns) {
            staging_->check(bind_cell(statement, ++position, column, row));
          }
        }
        staging_->step(statement);
        sqlite3_reset(statement);
      }
    };
  }

  void finish() override {
    staging_->run("COMMIT");
    insert_one_.reset();
    insert_many_.reset();
    staging_.reset();
    if (become_the_file()) return;

    const Database database(path_, Database::Access::write, runtime_);
    database.run("ATTACH ?1 AS draft", std::array{Value(Database::file_name(draft_.draft_path()))});
    // Two files that are both synced would share a super-journal, which our reader does not undo.
    database.run("PRAGMA draft.synchronous = OFF");
    database.run("BEGIN IMMEDIATE");
    database.run("DROP TABLE IF EXISTS main." + quote_name(table_));
    database.run(create_table());
    database.run(fmt::format("INSERT INTO main.{0} SELECT * FROM draft.{0}", quote_name(table_)));
    database.run("COMMIT");
  }

 private:
  bool become_the_file() const {
    // SQLite would take the journal that a deleted database left for this one's, and apply it.
    for (const char* journal : {"-journal", "-wal"}) {
      if (access((path_ + journal).c_str(), F_OK) == 0) return false;
    }
    const HeldFolder folder(path_);
    return renameat2(AT_FDCWD, folder.to(draft_.draft_path()).c_str(), AT_FDCWD,
                     folder.to(path_).c_str(), RENAME_NOREPLACE) == 0;
  }

  std::string create_table() const {
    std::string list;
    for (const Field& column : columns_) {
      list += fmt::format("{}{} {}", list.empty() ? "" : ", ", quote_name(column.name),
                          column.type.name());
    }
    return fmt::format("CREATE TABLE main.{} ({})", quote_name(table_), list);
  }

  std::string insert(std::size_t rows) const {
    std::string marks = "?";
    for (std::size_t i = 1; i < columns_.size(); ++i) marks += ",?";
    std::string sql = fmt::format("INSERT INTO {} VALUES ({})", quote_name(table_), marks);
    for (std::size_t i = 1; i < rows; ++i) sql += fmt::format(",({})", marks);
    return sql;
  }

  Runtime& runtime_;
  std::string path_;
  std::string table_;
  Schema columns_;
  OutputFile draft_;
  std::optional<Database> staging_;
  std::size_t rows_at_once_ = 1;
  Statement insert_one_;
  Statement insert_many_;
};

}  // namespace
}  // namespace codims::sqlite

codims::SinkProgram codims::sqlite_sink() {
  return {{.name = "sqlite",
           .options = {{"table", Type::text}},
           .traits = {.summary = "A table of a SQLite file, whose other tables stay as they are."}},
          {".sqlite", ".sqlite3", ".db"},
          [](const SinkTarget& target, Runtime& runtime) {
            return std::make_unique<sqlite::SqliteWriter>(target, runtime);
          }};
}
