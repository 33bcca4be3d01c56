#include <fmt/core.h>

#include <cctype>
#include <codims/text.hpp>

#include "wrappers/csv/csv_file.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/programs.hpp"

namespace codims {
namespace {

[[noreturn]] void refuse_option(const Options& options, std::string_view name, std::string hint) {
  throw Error(ErrorKind::query,
              fmt::format("{} cannot be the {} of read_csv", options[name].to_sql(), name),
              std::move(hint));
}

char separator_of(const Options& options) {
  const std::string& text = options["separator"].text();
  if (text == "\\t" || same_name(text, "tab") || text == "\t") return '\t';
  if (text.size() == 1 && text != "\"" &&
      (text == " " || std::ispunct(static_cast<unsigned char>(text[0])) != 0)) {
    return text[0];
  }
  refuse_option(options, "separator",
                "give one character such as ',' or ';', 'tab', or ' ' for blanks");
}

csv::ReadOptions read_options(const Options& options) {
  csv::ReadOptions chosen;
  if (options.has("separator")) chosen.separator = separator_of(options);
  if (options.has("header")) chosen.header = options["header"].boolean();
  if (options.has("encoding")) chosen.encoding = options["encoding"].text();
  if (options.has("decimal")) {
    const std::string& mark = options["decimal"].text();
    if (mark != "." && mark != ",") refuse_option(options, "decimal", "give '.' or ','");
    chosen.decimal = mark[0];
  }
  if (options.has("skip")) {
    if (options["skip"].integer() < 0) refuse_option(options, "skip", "give a count of lines");
    chosen.skip = static_cast<std::size_t>(options["skip"].integer());
  }
  if (options.has("as_text")) {
    for (std::string_view names = options["as_text"].text(); !names.empty();) {
      const std::string_view name = names.substr(0, names.find(','));
      chosen.text_columns.emplace_back(trim(name));
      names.remove_prefix(std::min(name.size() + 1, names.size()));
    }
  }
  return chosen;
}

std::shared_ptr<const csv::CsvFile> open_file(const Plan& node, Runtime& runtime) {
  const Options& options = node.call.options;
  return runtime.shared<const csv::CsvFile>(call_key(node.call), [&] {
    return std::make_shared<const csv::CsvFile>(exnode::local_path(options["path"].text(), runtime),
                                                read_options(options), runtime);
  });
}

void bind(Plan& node, Planner& planner) {
  const auto file = open_file(node, planner.runtime());
  add_columns(node, file->schema(), planner);
  node.estimated_rows = static_cast<double>(file->rows());
}

SplitPtr open(const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
  const auto file = open_file(node, runtime);
  const std::vector<std::size_t> columns = needed_columns(node);
  for (const std::size_t column : columns) file->check_unambiguous(column);
  return split_pieces(file->chunk_count(),
                      [file, columns](std::size_t chunk) { return file->read(chunk, columns); });
}

}  // namespace

TableProgram read_csv_program() {
  return {{.name = "read_csv",
           .options = {{"path", Type::text, Option::required},
                       {"separator", Type::text},
                       {"header", Type::boolean},
                       {"decimal", Type::text},
                       {"skip", Type::integer},
                       {"encoding", Type::text},
                       {"as_text", Type::text}},
           .traits = {.cost_per_row_ns = 40,
                      .summary = "The rows of a text file of separated values.",
                      .site = Site::any_node}},
          bind,
          open};
}

}  // namespace codims
