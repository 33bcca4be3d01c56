#include "metadata/definitions.hpp"

namespace codims::metadata {
namespace {

constexpr const char* definitions_version_1 = R"(
  CREATE TABLE definitions (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    kind TEXT NOT NULL CHECK (kind IN ('view', 'dataset')),
    text TEXT NOT NULL,
    created TEXT NOT NULL) STRICT;
  CREATE TABLE view_columns (
    view TEXT COLLATE NOCASE REFERENCES definitions ON DELETE CASCADE,
    position INTEGER,
    name TEXT NOT NULL,
    PRIMARY KEY (view, position)) STRICT, WITHOUT ROWID)";

const char* stored_word(Definition::Kind kind) {
  return kind == Definition::Kind::view ? "view" : "dataset";
}

}  // namespace

Definitions::Definitions(std::string home, const std::atomic<bool>* cancelled, Patience patience)
    : store_(std::move(home),
             {.file = "catalog.db",
              .application_id = 0x436F4463,  // "CoDc"
              .migrations = {definitions_version_1}},
             cancelled),
      patience_(patience) {}

std::optional<Definition> Definitions::find(const std::string& name) {
  std::optional<Definition> found;
  store_.read(patience_, [&] { found = look_up(name); });
  return found;
}

std::vector<std::string> Definitions::names() {
  std::vector<std::string> names;
  for (const auto& row : select("SELECT name FROM definitions ORDER BY name")) {
    names.push_back(row[0].text());
  }
  return names;
}

std::optional<Definition::Kind> Definitions::add(const Definition& definition, bool replace) {
  std::optional<Definition::Kind> in_the_way;
  store_.write(patience_, [&] {
    const std::optional<Definition> earlier = look_up(definition.name);
    if (earlier && !(replace && earlier->kind == definition.kind)) {
      in_the_way = earlier->kind;
      return;
    }
    store_.run("DELETE FROM definitions WHERE name = ?", {definition.name});
    store_.run("INSERT INTO definitions VALUES (?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'))",
               {definition.name, stored_word(definition.kind), definition.text});
    for (std::size_t i = 0; i < definition.columns.size(); ++i) {
      store_.run("INSERT INTO view_columns VALUES (?, ?, ?)",
                 {definition.name, i, definition.columns[i]});
    }
  });
  return in_the_way;
}

void Definitions::remove(Definition::Kind kind, const std::string& name) {
  store_.write(patience_, [&] {
    store_.run("DELETE FROM definitions WHERE name = ? AND kind = ?", {name, stored_word(kind)});
  });
}

Rows Definitions::list_views() {
  return select(R"(
    SELECT name,
           (SELECT group_concat(name, ', ')
            FROM (SELECT name FROM view_columns WHERE view = d.name ORDER BY position)),
           text, created
    FROM definitions d WHERE kind = 'view' ORDER BY name)");
}

Rows Definitions::list_datasets() {
  return select("SELECT name, text, created FROM definitions WHERE kind = 'dataset' ORDER BY name");
}

Rows Definitions::select(const char* sql) {
  Rows rows;
  store_.read(patience_, [&] { rows = store_.run(sql); });
  return rows;
}

std::optional<Definition> Definitions::look_up(const std::string& name) {
  const Rows rows = store_.run("SELECT kind, name, text FROM definitions WHERE name = ?", {name});
  if (rows.empty()) return std::nullopt;
  const bool is_view = rows[0][0].text() == stored_word(Definition::Kind::view);
  Definition found{is_view ? Definition::Kind::view : Definition::Kind::dataset, rows[0][1].text(),
                   rows[0][2].text()};
  for (const auto& column :
       store_.run("SELECT name FROM view_columns WHERE view = ? ORDER BY position", {name})) {
    found.columns.push_back(column[0].text());
  }
  return found;
}

}  // namespace codims::metadata
