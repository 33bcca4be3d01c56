#include "engine/catalog/catalog.hpp"

#include <fmt/core.h>

#include <codims/confinement.hpp>
#include <codims/text.hpp>
#include <filesystem>

#include "engine/catalog/absolute_paths.hpp"
#include "engine/catalog/catalog_tables.hpp"

namespace codims {
namespace {

using DefinitionKind = metadata::Definition::Kind;

const char* noun_of(DefinitionKind kind) {
  return kind == DefinitionKind::view ? "view" : "data set";
}

const char* keyword_of(DefinitionKind kind) {
  return kind == DefinitionKind::view ? "VIEW" : "DATASET";
}

[[noreturn]] void refuse_taken_name(const ast::Name& name, DefinitionKind holder,
                                    std::string hint) {
  throw Error(ErrorKind::query,
              fmt::format("a {} named \"{}\" already exists", noun_of(holder), name.text),
              std::move(hint), name.range);
}

void require_file(const std::string& path, SourceRange range) {
  check_confinement(path);
  std::error_code failure;
  if (std::filesystem::is_regular_file(path, failure)) return;
  throw Error(ErrorKind::data,
              fmt::format("cannot make a data set of \"{}\": {}", path,
                          failure ? failure.message() : "it is not a regular file"),
              {}, range);
}

}  // namespace

Catalog::Catalog(const std::string& home, Scope& scope, Registry& registry,
                 const std::atomic<bool>& cancelled)
    : scope_(scope), registry_(registry), definitions_(home, &cancelled), history_(home) {
  add_catalog_tables(registry, definitions_, history_);
  scope.stored_view = [this](const std::string& name) { return stored_view(name); };
  scope.stored_names = [this] { return stored_names(); };
  scope.dataset_path = [this](const std::string& name) -> std::optional<std::string> {
    const std::optional<Definition> found = find(name);
    if (!found || found->kind != DefinitionKind::dataset) return std::nullopt;
    return found->text;
  };
}

void Catalog::begin_run(bool rehearsal) {
  rehearsal_ = rehearsal;
  rehearsed_.clear();
}

void Catalog::create(const ast::CreateView& statement, Binder& binder) {
  const ast::Name& name = statement.view.name;
  const std::string key = lower_case(name.text);
  if (statement.if_missing && (scope_.views.contains(key) || (statement.persistent && find(key))))
    return;
  if (!statement.replace && scope_.views.contains(key)) {
    refuse_taken_name(
        name, DefinitionKind::view,
        fmt::format("use CREATE OR REPLACE {}VIEW", statement.persistent ? "PERSISTENT " : ""));
  }
  binder.check(statement);
  View view = View::of(statement);
  if (!statement.persistent) {
    scope_.views.insert_or_assign(key, std::move(view));
    return;
  }
  store(
      {DefinitionKind::view, name.text, with_absolute_paths(*view.query, registry_), view.columns},
      statement.replace, name);
  scope_.views.erase(key);
}

void Catalog::create(const ast::CreateDataset& statement, Binder& binder) {
  const ast::Name& name = statement.name;
  if (scope_.views.contains(lower_case(name.text))) {
    refuse_taken_name(name, DefinitionKind::view, "choose another name, or use DROP VIEW first");
  }
  const std::string path = absolute_path(binder.path(statement.path));
  require_file(path, statement.path.range);
  store({DefinitionKind::dataset, name.text, path}, statement.replace, name);
}

void Catalog::drop(const ast::Drop& statement) {
  const ast::Name& name = statement.name;
  const std::string key = lower_case(name.text);
  const DefinitionKind kind =
      statement.kind == ast::Drop::Kind::view ? DefinitionKind::view : DefinitionKind::dataset;
  if (kind == DefinitionKind::view && scope_.views.erase(key) > 0) return;

  const std::optional<Definition> found = find(key);
  if (found && found->kind == kind) {
    if (!rehearsal_) return definitions_.remove(kind, key);
    rehearsed_[key].reset();
    return;
  }
  if (found || scope_.views.contains(key)) {
    const DefinitionKind other = found ? found->kind : DefinitionKind::view;
    throw Error(ErrorKind::query,
                fmt::format("\"{}\" is a {}, not a {}", name.text, noun_of(other), noun_of(kind)),
                fmt::format("use DROP {}", keyword_of(other)), name.range);
  }
  if (statement.if_exists) return;
  std::vector<std::string> names = stored_names();
  for (const auto& entry : scope_.views) names.push_back(entry.first);
  throw Error(ErrorKind::query, fmt::format("no {} is named \"{}\"", noun_of(kind), name.text),
              suggest(name.text, names), name.range);
}

std::optional<metadata::Definition> Catalog::find(const std::string& name) {
  if (is_catalog_table(name)) return std::nullopt;
  const auto rehearsed = rehearsed_.find(name);
  return rehearsed != rehearsed_.end() ? rehearsed->second : definitions_.find(name);
}

std::optional<View> Catalog::stored_view(const std::string& name) {
  const std::optional<Definition> found = find(name);
  if (!found || found->kind != DefinitionKind::view) return std::nullopt;
  try {
    View view = View::of(found->text, found->columns);
    view.persistent = true;
    return view;
  } catch (const Error& error) {
    throw Error(ErrorKind::query,
                fmt::format("the persistent view \"{}\" is no valid query: {}", name, error.what()),
                "see its text in codims_views, and replace or drop it");
  }
}

// They only improve hints and completion, which must not fail for want of them.
std::vector<std::string> Catalog::stored_names() {
  try {
    return definitions_.names();
  } catch (const metadata::StoreError&) {
    return {};
  }
}

void Catalog::store(const Definition& definition, bool replace, const ast::Name& name) {
  const std::string key = lower_case(name.text);
  if (is_catalog_table(key)) {
    throw Error(ErrorKind::query, fmt::format("\"{}\" is a table of the catalog", name.text),
                "choose another name", name.range);
  }
  if (rehearsal_) {
    rehearsed_[key] = definition;
    return;
  }
  const std::optional<DefinitionKind> holder = definitions_.add(definition, replace);
  if (!holder) return;
  refuse_taken_name(
      name, *holder,
      *holder != definition.kind
          ? fmt::format("choose another name, or use DROP {} first", keyword_of(*holder))
      : *holder == DefinitionKind::view ? "use CREATE OR REPLACE PERSISTENT VIEW"
                                        : "use CREATE OR REPLACE DATASET");
}

}  // namespace codims
