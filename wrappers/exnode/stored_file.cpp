#include <fmt/core.h>

#include <algorithm>
#include <codims/files.hpp>

#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/exnode/stored_data.hpp"
#include "wrappers/exnode/temporary_folder.hpp"
#include "wrappers/reading.hpp"

namespace codims::exnode {
namespace {

const StoredFile& only_file(const StoredData& data) {
  const ExNode& node = data.node();
  if (!node.holds_files()) {
    bad_file(data.path(), "this exNode holds a mesh or volume, not a file of this format",
             "read it with points(...), or write its path alone in FROM");
  }
  // An exNode within an exNode could lead on without end.
  if (node.files.size() != 1 || is_exnode_path(node.files[0].name)) {
    bad_file(data.path(), "queries cannot read the files that this exNode holds",
             "fetch them with `codims download`");
  }
  return node.files[0];
}

struct LocalCopy {
  explicit LocalCopy(const StoredData& data) : path(folder.path(only_file(data).name)) {
    OutputFile file(path);
    data.stream_whole(data.node().parts, [&](std::string_view bytes) { file.write(bytes); });
    file.commit();
  }

  TemporaryFolder folder{std::filesystem::temp_directory_path()};
  std::string path;
};

void bind_exnode(Plan& node, Planner& planner) {
  Runtime& runtime = planner.runtime();
  const std::string path = node.call.options["path"].text();
  const Registry& registry = runtime.registry();
  const bool holds_files = StoredData::open(path, runtime)->node().holds_files();
  const TableProgram& table = registry.table(
      {holds_files ? registry.file_table_for(format_path(path, runtime)).program : "points"});
  // Our own programs open an exNode themselves, so that the plan names no temporary file.
  const std::string source = table.plugin.empty() ? path : local_path(path, runtime);
  node = planner.bind_table(table.name, {{table.options.at(0).name, source}});
}

}  // namespace

TableProgram exnode_program() {
  return {{.name = "read_exnode",
           .options = {{"path", Type::text, Option::required}},
           .traits = {.summary = "The rows of the table, mesh or volume that an exNode holds."}},
          bind_exnode};
}

std::string format_path(const std::string& path, Runtime& runtime) {
  if (!is_exnode_path(path)) return path;
  const auto data = StoredData::open(path, runtime);
  return data->node().holds_files() ? only_file(*data).name : path;
}

std::string local_path(const std::string& path, Runtime& runtime) {
  if (!is_exnode_path(path)) return path;
  const auto fetch = [&] { return std::make_shared<LocalCopy>(*StoredData::open(path, runtime)); };
  return runtime.shared<LocalCopy>("local copy " + path, fetch)->path;
}

std::optional<Properties> describe_files(const std::string& path, Runtime& runtime) {
  if (!is_exnode_path(path)) return std::nullopt;
  const ExNode& node = StoredData::open(path, runtime)->node();
  try {
    runtime.registry().file_table_for(format_path(path, runtime));
    return std::nullopt;
  } catch (const Error&) {
    Properties files = {{"kind", "files"}};
    for (const StoredFile& file : node.files) {
      files.push_back({"file " + file.name, fmt::format("{} bytes", file.size)});
    }
    return files;
  }
}

}  // namespace codims::exnode
