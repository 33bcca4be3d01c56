#include <fmt/core.h>

#include <algorithm>
#include <codims/files.hpp>
#include <list>
#include <mutex>

#include "wrappers/exnode/copy_place.hpp"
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

class TemporaryCopies final : public CopyPlace {
 public:
  std::string keep(const std::string& name, std::size_t /*size*/,
                   const std::function<void(const Write&)>& fill) override {
    std::unique_lock lock(mutex_);
    const std::string folder = folders_.emplace_back(std::filesystem::temp_directory_path())
                                   .path(std::string(folder_of_copy));
    lock.unlock();
    std::filesystem::create_directory(folder);
    std::string path = folder + name;
    OutputFile file(path);
    fill([&](std::string_view bytes) { file.write(bytes); });
    file.commit();
    return path;
  }

 private:
  std::mutex mutex_;
  std::list<TemporaryFolder> folders_;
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
  return *runtime.shared<std::string>("local copy " + path, [&] {
    const auto data = StoredData::open(path, runtime);
    const StoredFile& file = only_file(*data);
    const auto place = runtime.shared<CopyPlace>(
        CopyPlace::key, [] { return std::make_shared<TemporaryCopies>(); });
    return std::make_shared<std::string>(place->keep(
        file.name, file.size,
        [&](const CopyPlace::Write& write) { data->stream_whole(data->node().parts, write); }));
  });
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
