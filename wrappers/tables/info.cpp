#include "wrappers/tables/info.hpp"

#include <fmt/core.h>

#include <codims/registry.hpp>
#include <mutex>

#include "wrappers/exnode/sources.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/raw/raw.hpp"

namespace codims {
namespace {

const Schema& info_schema() {
  static const Schema schema = {{"property", Type::text}, {"value", Type::text}};
  return schema;
}

struct ColumnSummary {
  Range range;
  std::size_t nulls = 0;
};

template <class T>
Range range_of_elements(const Column& column) {
  const auto* elements = reinterpret_cast<const std::byte*>(column.values<T>().data());
  return range_of({scalar_type_of<T>(), 1, column.size(), {std::shared_ptr<void>(), elements}});
}

ColumnSummary summarize(Column column) {
  std::vector<Row> present;
  for (Row row = 0; row < column.nulls().size(); ++row) {
    if (!column.is_null(row)) present.push_back(row);
  }
  const std::size_t nulls = column.nulls().size() - present.size();
  if (!column.type().is_number()) return {{}, nulls};
  if (nulls > 0) column = column.take(present);
  return {column.type() == Type::real ? range_of_elements<double>(column)
                                      : range_of_elements<std::int64_t>(column),
          nulls};
}

Properties describe_table(SplitPtr rows, const Schema& schema, Runtime& runtime) {
  std::vector<ColumnSummary> summaries(schema.size());
  std::size_t count = 0;
  std::mutex mutex;
  const SplitPtr summing = transform_batches(std::move(rows), [&](const Batch& batch) {
    std::vector<ColumnSummary> parts;
    for (const Column& column : batch.columns) parts.push_back(summarize(column));
    const std::lock_guard lock(mutex);
    count += batch.rows;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      summaries[i].range.add(parts[i].range);
      summaries[i].nulls += parts[i].nulls;
    }
    return Batch();
  });
  runtime.collect(*summing, {});

  Properties out = {{"kind", "table"}, {"rows", std::to_string(count)}};
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const Type& type = schema[i].type;
    std::string text = type.name();
    if (type.is_number()) text += ", " + summaries[i].range.describe(type == Type::integer);
    if (summaries[i].nulls > 0) text += fmt::format(", {} NULL", summaries[i].nulls);
    out.push_back({"column " + schema[i].name, text});
  }
  return out;
}

bool is_dataset(const std::string& path, const Registry& registry) try {
  registry.reader_for(path);
  return true;
} catch (const Error&) {
  return false;
}

void bind_info(Plan& node, Planner& planner) {
  const std::string& path = node.call.options["path"].text();
  const Registry& registry = planner.runtime().registry();
  if (raw_arguments(node.call.options).empty() &&
      !exnode::describe_files(path, planner.runtime()) &&
      !is_dataset(exnode::format_path(path, planner.runtime()), registry)) {
    const TableProgram& table = registry.table({registry.file_table_for(path).program});
    node.inputs.push_back(planner.bind_table(table.name, {{table.options.at(0).name, path}}));
  }
  add_columns(node, info_schema(), planner);
  node.estimated_rows = 20;
}

SplitPtr open_info(const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) {
  const auto table = std::make_shared<SplitPtr>(inputs.empty() ? nullptr : std::move(inputs[0]));
  return split_later([table, options = node.call.options,
                      schema = node.inputs.empty() ? Schema() : node.inputs[0].schema(), &runtime] {
    if (const auto files = exnode::describe_files(options["path"].text(), runtime)) {
      return split_rows(batch_of(info_schema(), *files));
    }
    return split_rows(batch_of(
        info_schema(), *table ? describe_table(std::move(*table), schema, runtime)
                              : describe_dataset(*open_called_dataset(options, runtime), runtime)));
  });
}

}  // namespace

TableProgram info_program() {
  return {{.name = "info",
           .options = with_raw_options({{"path", Type::text, Option::required}}),
           .traits = {.division = Division::whole,
                      .summary = "What a mesh, a volume or a table holds."}},
          bind_info,
          open_info};
}

}  // namespace codims
