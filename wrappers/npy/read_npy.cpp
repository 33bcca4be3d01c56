#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "wrappers/exnode/sources.hpp"
#include "wrappers/npy/header.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/reading.hpp"

namespace codims::npy {
namespace {

constexpr std::size_t piece_rows = 8 * batch_rows;

struct OpenArray {
  OpenArray(const Options& options, Runtime& runtime)
      : path(exnode::local_path(options["path"].text(), runtime)),
        file(InputFile::open(path)),
        table(read_header(path, file.text())) {}

  static std::shared_ptr<OpenArray> of(const Call& call, Runtime& runtime) {
    return runtime.shared<OpenArray>(
        call_key(call), [&] { return std::make_shared<OpenArray>(call.options, runtime); });
  }

  template <class Stored, class T>
  void convert(const StoredColumn& column, std::size_t first, std::span<T> out) const {
    const char* at = file.text().data() + column.offset + first * column.stride;
    for (std::size_t row = 0; row < out.size(); ++row, at += column.stride) {
      std::array<char, sizeof(Stored)> bytes{};
      std::memcpy(bytes.data(), at, bytes.size());
      if (column.swapped) std::reverse(bytes.begin(), bytes.end());
      const auto value = std::bit_cast<Stored>(bytes);
      if constexpr (std::is_same_v<Stored, std::uint64_t>) {
        if (value > INT64_MAX) bad_file(path, fmt::format("{} does not fit an INTEGER", value));
      }
      out[row] = static_cast<T>(+value);
    }
  }

  Column read(const StoredColumn& stored, std::size_t first, std::size_t rows) const {
    Column column(stored.type, rows);
    visit_scalar(stored.stored, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::is_floating_point_v<T>) {
        convert<T>(stored, first, column.writable<double>());
      } else if (stored.type == Type::boolean) {
        convert<T>(stored, first, column.writable<bool>());
      } else {
        convert<T>(stored, first, column.writable<std::int64_t>());
      }
    });
    return column;
  }

  std::string path;
  InputFile file;
  Table table;
};

// The node keeps the number of rows in `count`.
void bind_npy(Plan& node, Planner& planner) {
  const auto array = OpenArray::of(node.call, planner.runtime());
  for (const std::string& name : array->table.left_out) {
    planner.runtime().warn(
        fmt::format("{}: the field \"{}\" holds no numbers, and is left out", array->path, name));
  }
  Schema schema;
  for (const StoredColumn& column : array->table.columns)
    schema.push_back({column.name, column.type});
  add_columns(node, schema, planner);
  node.count = static_cast<std::int64_t>(array->table.rows);
  node.estimated_rows = static_cast<double>(node.count);
}

SplitPtr open_npy(const Plan& node, const std::vector<SplitPtr>& /*inputs*/, Runtime& runtime) {
  const auto rows = static_cast<std::size_t>(node.count);
  return split_pieces((rows + piece_rows - 1) / piece_rows, [&node, &runtime,
                                                             rows](std::size_t piece) {
    const auto array = OpenArray::of(node.call, runtime);
    const std::vector<StoredColumn>& stored = array->table.columns;
    const auto same_type = [](const StoredColumn& a, const PlanColumn& b) {
      return a.type == b.type;
    };
    if (array->table.rows != rows || !std::equal(stored.begin(), stored.end(), node.columns.begin(),
                                                 node.columns.end(), same_type)) {
      changed_while_read(array->path);
    }
    const std::size_t first = piece * piece_rows;
    Batch batch{std::vector<Column>(stored.size()), std::min(piece_rows, rows - first)};
    for (const std::size_t i : needed_columns(node)) {
      batch.columns[i] = array->read(stored[i], first, batch.rows);
    }
    return batch;
  });
}

}  // namespace
}  // namespace codims::npy

codims::TableProgram codims::read_npy_program() {
  return {{.name = "read_npy",
           .options = {{"path", Type::text, Option::required}},
           .traits = {.cost_per_row_ns = 3,
                      .summary = "The rows of a NumPy array.",
                      .site = Site::any_node}},
          npy::bind_npy,
          npy::open_npy};
}
