#include "wrappers/sqlite/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

namespace codims::sqlite {
namespace {

constexpr std::size_t sampled_rows = 20'000;

struct Listed {
  std::string name;
  std::string kind;
  bool has_rowid;
};

Listed find_table(const Database& database, const Value& wanted) {
  const Statement list = database.prepare(
      "SELECT name, type, NOT wr FROM pragma_table_list WHERE schema = 'main' AND "
      "type <> 'shadow' AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name");
  std::vector<std::string> names;
  std::vector<Listed> matches;
  while (database.step(list.get())) {
    names.emplace_back(text_at(list.get(), 0));
    if (wanted.is_null() || same_name(names.back(), wanted.text())) {
      matches.push_back({names.back(), std::string(text_at(list.get(), 1)),
                         sqlite3_column_int(list.get(), 2) != 0});
    }
  }
  if (matches.size() > 1)
    std::erase_if(matches, [](const Listed& it) { return it.kind == "view"; });
  if (matches.size() == 1) return matches[0];
  const std::string& path = database.path();
  if (names.empty()) throw Error(ErrorKind::data, fmt::format("\"{}\" has no tables", path));
  if (!wanted.is_null()) {
    throw Error(ErrorKind::query, fmt::format(R"("{}" has no table "{}")", path, wanted.text()),
                suggest(wanted.text(), names));
  }
  std::string listed;
  for (const std::string& name : names) listed += (listed.empty() ? "" : ", ") + name;
  throw Error(
      ErrorKind::query, fmt::format("\"{}\" has several tables: {}", path, listed),
      fmt::format("choose one, as in sqlite({}, {})", quote_text(path), quote_text(names[0])));
}

// By SQLite's rules of affinity. Type::any if the declaration leaves it open.
Type declared_type(const char* declaration) {
  const std::string words = lower_case(declaration == nullptr ? "" : declaration);
  const auto has = [&](const char* part) { return words.find(part) != std::string::npos; };
  if (has("int")) return Type::integer;
  if (has("char") || has("clob") || has("text")) return Type::text;
  if (has("real") || has("floa") || has("doub")) return Type::real;
  return has("bool") ? Type::boolean : Type::any;
}

// The narrowest of BOOLEAN, INTEGER, REAL and TEXT that holds both. Empty text counts as NULL,
// since that is how an empty cell of a CSV file is imported.
Type::Kind widened(Type::Kind kind, sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_NULL: return kind;
    case SQLITE_FLOAT: return std::max(kind, Type::real);
    case SQLITE_INTEGER: {
      const auto number = static_cast<std::uint64_t>(sqlite3_value_int64(value));
      return kind == Type::boolean && number <= 1 ? kind : std::max(kind, Type::integer);
    }
    case SQLITE_TEXT: return sqlite3_value_bytes(value) == 0 ? kind : Type::text;
    default: return Type::text;
  }
}

}  // namespace

Table inspect_table(const Database& database, const Value& name, bool check_all) {
  const Listed listed = find_table(database, name);
  const bool stored = listed.kind == "table";
  Table table{listed.name};
  const Statement rows = database.prepare("SELECT * FROM " + quote_name(table.name));
  std::vector<Type::Kind> kinds;
  for (int i = 0; i < sqlite3_column_count(rows.get()); ++i) {
    const Type type = declared_type(sqlite3_column_decltype(rows.get(), i));
    table.columns.push_back(
        {sqlite3_column_name(rows.get(), i), type, stored && type == Type::text});
    kinds.push_back(type.kind());
    check_all = check_all || type == Type::any;
  }

  std::size_t count = 0;
  for (; (check_all || count < sampled_rows) && database.step(rows.get()); ++count) {
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      if (kinds[i] == Type::text) continue;
      kinds[i] = widened(kinds[i], sqlite3_column_value(rows.get(), static_cast<int>(i)));
    }
  }
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    table.columns[i].type = kinds[i] == Type::any ? Type::text : kinds[i];
  }
  table.rows = static_cast<double>(count);
  if (!check_all && count == sampled_rows && stored && listed.has_rowid) {
    const Statement span = database.prepare(
        fmt::format("SELECT (SELECT max(_rowid_) FROM {0}) - (SELECT min(_rowid_) FROM {0})",
                    quote_name(table.name)));
    constexpr double most_rows = 1e9;  // rowids may have gaps of any size
    database.step(span.get());
    table.rows = std::clamp(sqlite3_column_double(span.get(), 0) + 1, table.rows, most_rows);
  }
  const Statement encoding = database.prepare("PRAGMA encoding");
  table.utf8 = database.step(encoding.get()) && text_at(encoding.get(), 0) == "UTF-8";
  return table;
}

}  // namespace codims::sqlite
