#include "apps/python/memory_inputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "wrappers/programs.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/series/series.hpp"

namespace codims::python {
namespace {

template <class To>
void copy_values(const Strided& from, std::size_t begin, std::span<To> out, std::string_view name) {
  visit_scalar(from.type, [&]<class From>(std::type_identity<From>) {
    const std::byte* row = from.first.get() + static_cast<std::ptrdiff_t>(begin) * from.row_bytes;
    for (std::size_t at = 0; at < out.size(); row += from.row_bytes) {
      const std::byte* place = row;
      for (std::size_t i = 0; i < from.components; ++i, place += from.component_bytes) {
        From value;
        std::memcpy(&value, place, sizeof value);
        if constexpr (std::is_same_v<From, std::uint64_t> && std::is_same_v<To, std::int64_t>) {
          if (!std::in_range<To>(value)) {
            throw Error(
                ErrorKind::data,
                fmt::format("{} in the column \"{}\" is too large for an INTEGER", value, name));
          }
        }
        out[at++] = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
      }
    }
  });
}

void look_up_words(const MemoryColumn& from, std::size_t begin, Column& out) {
  std::vector<std::int64_t> codes(out.size());
  copy_values<std::int64_t>(from.values, begin, codes, from.field.name);
  const std::span<std::string_view> texts = out.writable<std::string_view>();
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const bool known = static_cast<std::size_t>(codes[row]) < from.words->size();
    texts[row] = known ? std::string_view((*from.words)[codes[row]]) : "";
    if (!known) out.writable_nulls()[row] = true;
  }
  out.retain(from.words);
}

template <class Input>
const Input& input_at(const std::map<std::string, Input>& inputs, const std::string& path) {
  const auto found = inputs.find(path);
  if (found == inputs.end()) bad_file(path, "it was not passed to this query");
  return found->second;
}

TableProgram memory_table_program(const MemoryInputs& inputs) {
  const auto table_of = [&inputs](const Plan& node) -> const MemoryTable& {
    return input_at(inputs.tables, node.call.options["path"].text());
  };
  TableProgram program{{.name = "python_table",
                        .options = {{"path", Type::text, Option::required}},
                        .traits = {.summary = "The rows of an array or a frame."}}};
  program.bind = [table_of](Plan& node, Planner& planner) {
    Schema schema;
    for (const MemoryColumn& column : table_of(node)) schema.push_back(column.field);
    add_columns(node, std::move(schema), planner);
    node.estimated_rows = static_cast<double>(table_of(node)[0].values.rows);
  };
  program.open = [table_of](const Plan& node, const std::vector<SplitPtr>&, Runtime&) {
    const MemoryTable& table = table_of(node);
    const std::size_t rows = table[0].values.rows;
    const auto read = [&table, rows, needed = needed_columns(node)](std::size_t piece) {
      const std::size_t begin = piece * batch_rows;
      Batch batch{std::vector<Column>(table.size()), std::min(batch_rows, rows - begin)};
      for (const std::size_t i : needed) batch.columns[i] = table[i].read(begin, batch.rows);
      return batch;
    };
    return split_pieces((rows + batch_rows - 1) / batch_rows, read);
  };
  return program;
}

}  // namespace

Column MemoryColumn::read(std::size_t begin, std::size_t count) const {
  Column out(field.type, count);
  if (field.type == Type::text) {
    look_up_words(*this, begin, out);
  } else if (field.type == Type::boolean) {
    copy_values(values, begin, out.writable<bool>(), field.name);
  } else if (field.type == Type::integer) {
    copy_values(values, begin, out.writable<std::int64_t>(), field.name);
  } else if (field.type == Type::real) {
    copy_values(values, begin, out.writable<double>(), field.name);
  } else {
    auto* components = reinterpret_cast<double*>(out.writable<Vec3>().data());
    copy_values<double>(values, begin, {components, 3 * count}, field.name);
  }
  if (nulls) copy_values(*nulls, begin, out.writable_nulls(), field.name);
  if (nan_is_null && field.type == Type::real) {
    const std::span<const double> reals = out.values<double>();
    for (std::size_t row = 0; row < count; ++row) {
      if (std::isnan(reals[row])) out.writable_nulls()[row] = true;
    }
  }
  return out;
}

vtk::StoredArray stored_array(const std::string& path, std::string name, const Strided& values) {
  const std::size_t size = values.rows * values.components * scalar_size(values.type);
  InputFile bytes{values.first, size};
  // Kernels read a little past the end, which is safe within the page of the last value.
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::uintptr_t last = reinterpret_cast<std::uintptr_t>(values.first.get()) + size - 1;
  if (size == 0 || last / page != (last + buffer_slack) / page) {
    const std::shared_ptr<std::byte> copy = allocate(size, 1);
    std::copy_n(values.first.get(), size, copy.get());
    bytes.data = copy;
  }
  return {.storage = std::make_shared<vtk::Storage>(vtk::Storage{.path = path, .imported = bytes}),
          .name = std::move(name),
          .type = values.type,
          .components = values.components,
          .format = vtk::StoredArray::Format::bare,
          .end = size};
}

void install_memory_inputs(Registry& registry, const MemoryInputs& inputs) {
  const auto open = [&inputs](const std::string& path, Runtime& runtime) {
    return with_warnings_told(
        with_numbered_arrays_as_times(vtk::open_series(path, input_at(inputs.meshes, path))),
        runtime);
  };
  registry.add(DatasetReader{{std::string(mesh_ending)}, open});
  registry.add(FileTable{{std::string(mesh_ending)}, "points"});
  registry.add(memory_table_program(inputs));
  registry.add(FileTable{{std::string(table_ending)}, "python_table"});
}

}  // namespace codims::python
