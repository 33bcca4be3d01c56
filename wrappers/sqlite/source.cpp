#include <fmt/core.h>

#include <codims/text.hpp>
#include <utility>

#include "wrappers/exnode/sources.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/sqlite/table.hpp"

namespace codims::sqlite {
namespace {

Database open_source(const Plan& node, Runtime& runtime) {
  const std::string& path = node.call.options["path"].text();
  return {exnode::local_path(path, runtime), Database::Access::read, runtime, path};
}

std::shared_ptr<const Table> table_of(const Plan& node, Runtime& runtime) {
  const Options& options = node.call.options;
  return runtime.shared<const Table>(call_key(node.call), [&] {
    const Database database = open_source(node, runtime);
    return std::make_shared<const Table>(
        inspect_table(database, options["table"], options["check_all"] == Value(true)));
  });
}

// One statement reads the whole table, so the rows are those of one moment. Its batches are handed
// out as tasks, and what follows the scan runs on all threads.
class ScanSplit final : public Split {
 public:
  ScanSplit(const Plan& node, Runtime& runtime)
      : table_(table_of(node, runtime)),
        needed_(needed_columns(node)),
        database_(open_source(node, runtime)) {
    std::string list;
    for (const std::size_t i : needed_) {
      list += (list.empty() ? "" : ", ") + quote_name(table_->columns[i].name);
    }
    Filter filter(*table_, node);
    for (const Expr& condition : node.expressions) filter.add(condition);
    rows_ = database_.prepare(fmt::format("SELECT {} FROM {}{}", list.empty() ? "1" : list,
                                          quote_name(table_->name), filter.where_clause()),
                              filter.parameters());
  }

  bool next_wave() override { return !std::exchange(started_, true); }

  OperatorPtr next_task() override {
    if (!rows_) return nullptr;
    return task_of([batch = read_batch()] { return batch; });
  }

 private:
  Batch read_batch() {
    Batch batch{std::vector<Column>(table_->columns.size()), 0};
    texts_ = std::make_shared<TextStore>();
    for (const std::size_t i : needed_) {
      batch.columns[i] = Column(table_->columns[i].type, batch_rows);
      if (batch[i].type() == Type::text) batch.columns[i].retain(texts_);
    }
    for (; batch.rows < batch_rows; ++batch.rows) {
      if (!database_.step(rows_.get())) {
        rows_.reset();
        break;
      }
      int position = 0;
      for (const std::size_t i : needed_) {
        sqlite3_value* value = sqlite3_column_value(rows_.get(), position++);
        if (!store(value, batch.columns[i], batch.rows)) refuse(value, table_->columns[i]);
      }
    }
    return batch.slice(0, batch.rows);
  }

  // Returns false if the value does not fit the column.
  bool store(sqlite3_value* value, Column& column, std::size_t row) const {
    const int held = sqlite3_value_type(value);
    const Type::Kind kind = column.type().kind();
    if (held == SQLITE_NULL ||
        (held == SQLITE_TEXT && kind != Type::text && sqlite3_value_bytes(value) == 0)) {
      visit_kind(kind, [&]<class T>(std::type_identity<T>) { column.writable<T>()[row] = T{}; });
      column.writable_nulls()[row] = true;
      return true;
    }
    if (kind == Type::text && held != SQLITE_BLOB) {
      column.writable<std::string_view>()[row] =
          held == SQLITE_FLOAT ? texts_->add(format_real(sqlite3_value_double(value)))
                               : texts_->add(text_of(value));
      return true;
    }
    if (kind == Type::real && (held == SQLITE_FLOAT || held == SQLITE_INTEGER)) {
      column.writable<double>()[row] = sqlite3_value_double(value);
      return true;
    }
    if (held != SQLITE_INTEGER) return false;
    const std::int64_t number = sqlite3_value_int64(value);
    if (kind == Type::integer)
      column.writable<std::int64_t>()[row] = number;
    else
      column.writable<bool>()[row] = number != 0;
    return kind == Type::integer || number == 0 || number == 1;
  }

  [[noreturn]] void refuse(sqlite3_value* value, const TableColumn& column) const {
    const std::string place = fmt::format(R"(column "{}" of "{}")", column.name, table_->name);
    if (sqlite3_value_type(value) == SQLITE_BLOB) {
      bad_file(database_.path(), place + " holds a blob, which queries have no type for",
               "select only the other columns");
    }
    bad_file(database_.path(),
             fmt::format("{} is {}, but it holds \"{}\"", place, column.type.name(),
                         excerpt(text_of(value))),
             "use sqlite(path, table, check_all => true) to take the types from all rows");
  }

  std::shared_ptr<const Table> table_;
  std::vector<std::size_t> needed_;
  Database database_;
  Statement rows_;
  std::shared_ptr<TextStore> texts_;
  bool started_ = false;
};

void bind(Plan& node, Planner& planner) {
  const auto table = table_of(node, planner.runtime());
  Schema schema;
  for (const TableColumn& column : table->columns) schema.push_back({column.name, column.type});
  add_columns(node, std::move(schema), planner);
  node.estimated_rows = table->rows;
}

bool push_condition(Plan& node, const Expr& condition, Planner& planner) {
  if (Filter(*table_of(node, planner.runtime()), node).add(condition)) {
    node.expressions.push_back(condition);
  }
  return false;
}

}  // namespace
}  // namespace codims::sqlite

codims::TableProgram codims::sqlite_program() {
  return {{.name = "sqlite",
           .options = {{"path", Type::text, Option::required},
                       {"table", Type::text},
                       {"check_all", Type::boolean}},
           .traits = {.cost_per_row_ns = 100, .summary = "A table or view of a SQLite file."}},
          sqlite::bind,
          [](const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
            return std::make_unique<sqlite::ScanSplit>(node, runtime);
          },
          {},
          sqlite::push_condition};
}
