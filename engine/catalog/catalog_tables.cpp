#include "engine/catalog/catalog_tables.hpp"

#include <algorithm>

namespace codims {
namespace {

using metadata::Definitions;
using metadata::History;

struct CatalogTable {
  std::string name;
  std::string summary;
  Schema schema;
  metadata::Rows (*list)(Definitions&, History&);
};

const std::vector<CatalogTable>& catalog_tables() {
  constexpr Type::Kind text = Type::text;
  constexpr Type::Kind integer = Type::integer;
  constexpr Type::Kind real = Type::real;
  static const std::vector<CatalogTable> tables = {
      {"codims_datasets",
       "The named data sets.",
       {{"name", text}, {"path", text}, {"created", text}},
       [](Definitions& definitions, History&) { return definitions.list_datasets(); }},
      {"codims_views",
       "The persistent views.",
       {{"name", text}, {"columns", text}, {"query", text}, {"created", text}},
       [](Definitions& definitions, History&) { return definitions.list_views(); }},
      {"codims_statistics",
       "What complete scans found in each column of a file.",
       {{"path", text},
        {"reader", text},
        {"rows", integer},
        {"column", text},
        {"distinct_values", integer},
        {"null_share", real},
        {"low", real},
        {"high", real},
        {"measured", text}},
       [](Definitions&, History& history) { return history.list_statistics(); }},
      {"codims_costs",
       "The measured time for each row of costly programs and plug-ins.",
       {{"program", text},
        {"plugin", text},
        {"ns_per_row", real},
        {"rows", integer},
        {"measured", text}},
       [](Definitions&, History& history) { return history.list_costs(); }},
      {"codims_jobs",
       "The latest queries, with their times and how they ended.",
       {{"id", integer},
        {"started", text},
        {"seconds", real},
        {"status", text},
        {"rows", integer},
        {"statement", text},
        {"error", text},
        {"folder", text}},
       [](Definitions&, History& history) { return history.list_jobs(); }},
      {"codims_nodes",
       "The measured speed of grid nodes at each kind of work.",
       {{"node", text},
        {"work", text},
        {"seconds_per_unit", real},
        {"measurements", integer},
        {"startup_seconds", real},
        {"bytes_per_second", real},
        {"last_seen", text}},
       [](Definitions&, History& history) { return history.list_nodes(); }}};
  return tables;
}

// The rows go into the plan, which may run on a machine that has another catalog or none.
Plan plan_of_rows(const Schema& schema, const metadata::Rows& rows, Planner& planner) {
  Plan plan{.kind = Plan::Kind::values,
            .count = std::ssize(rows),
            .estimated_rows = static_cast<double>(rows.size())};
  for (const Field& field : schema) plan.columns.push_back(planner.new_column(field));
  for (const std::vector<Value>& row : rows) {
    for (std::size_t i = 0; i < schema.size(); ++i) {
      plan.expressions.push_back({.type = schema[i].type, .value = row.at(i)});
    }
  }
  return plan;
}

}  // namespace

void add_catalog_tables(Registry& registry, Definitions& definitions, History& history) {
  for (const CatalogTable& table : catalog_tables()) {
    registry.add(TableProgram{{.name = table.name, .traits = {.summary = table.summary}},
                              [&table, &definitions, &history](Plan& node, Planner& planner) {
                                node = plan_of_rows(table.schema, table.list(definitions, history),
                                                    planner);
                              }});
  }
}

bool is_catalog_table(std::string_view name) {
  return std::any_of(catalog_tables().begin(), catalog_tables().end(),
                     [&](const CatalogTable& table) { return table.name == name; });
}

}  // namespace codims
