#include <fmt/core.h>

#include <atomic>
#include <cctype>
#include <codims/text.hpp>

#include "wrappers/csv/csv_file.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/parallel.hpp"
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

// The file of a call. The process that binds looks at its whole contents; a node that runs some of
// the tasks does so only if it must.
class OpenTable {
 public:
  OpenTable(const Options& options, Runtime& runtime)
      : file(exnode::local_path(options["path"].text(), runtime), read_options(options)),
        survey_([this, &runtime] {
          contents_ = file.contents(runtime);
          surveyed_ = true;
        }) {}

  static std::shared_ptr<OpenTable> of(const Call& call, Runtime& runtime) {
    return runtime.shared<OpenTable>(
        call_key(call), [&] { return std::make_shared<OpenTable>(call.options, runtime); });
  }

  bool surveyed() const { return surveyed_; }

  const csv::Contents& contents() {
    survey_.finish();
    return contents_;
  }

  const csv::CsvFile file;

 private:
  SharedWork survey_;
  csv::Contents contents_;
  std::atomic<bool> surveyed_ = false;
};

// The node keeps the number of chunks in `count`, and in `first` whether reading needs the
// contents.
void bind_csv(Plan& node, Planner& planner) {
  const auto table = OpenTable::of(node.call, planner.runtime());
  const csv::Contents& contents = table->contents();
  for (const std::string& warning : contents.warnings) planner.runtime().warn(warning);
  add_columns(node, contents.schema, planner);
  node.estimated_rows = static_cast<double>(contents.rows);
  node.count = std::ssize(contents.chunks);
  node.first = contents.needed_to_read ? 1 : 0;
}

SplitPtr open_csv(const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
  const auto count = static_cast<std::size_t>(node.count);
  return split_pieces(
      count, [&runtime, count, call = node.call, schema = node.schema(),
              columns = needed_columns(node), needs_contents = node.first != 0](std::size_t chunk) {
        const auto table = OpenTable::of(call, runtime);
        const csv::CsvFile& file = table->file;
        file.check_shape(count, schema.size());
        if (!needs_contents && !table->surveyed()) {
          return file.read(file.find_chunk(chunk), schema, columns);
        }
        const csv::Contents& contents = table->contents();
        for (const std::size_t column : columns) file.check_unambiguous(contents, column);
        return file.read(contents.chunks[chunk], schema, columns, contents.grouped_with_decimal);
      });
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
          bind_csv,
          open_csv};
}

}  // namespace codims
