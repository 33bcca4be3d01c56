#include "engine/remote/job_inputs.hpp"

#include <algorithm>
#include <codims/confinement.hpp>
#include <filesystem>

#include "metadata/file_stamp.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims::jobs {
namespace {

void add_datasets(const Options& options, const std::set<std::string>& datasets,
                  std::set<std::string>& paths) {
  for (const auto& [name, value] : options) {
    if (value.type() == Type::text && datasets.contains(value.text())) paths.insert(value.text());
  }
}

void add_datasets(const Expr& expression, const std::set<std::string>& datasets,
                  std::set<std::string>& paths) {
  add_datasets(expression.call.options, datasets, paths);
  for (const Expr& argument : expression.arguments) add_datasets(argument, datasets, paths);
}

bool has_handle_option(const Call& call) {
  return std::any_of(call.options.begin(), call.options.end(), [](const Options::Entry& option) {
    return option.second.type().kind() == Type::handle;
  });
}

bool any_has_handle_option(const std::vector<Expr>& expressions) {
  return std::any_of(expressions.begin(), expressions.end(), [](const Expr& expression) {
    return has_handle_option(expression.call) || any_has_handle_option(expression.arguments);
  });
}

}  // namespace

std::set<std::string> paths_named(const Fragment& fragment, const Registry& registry,
                                  const std::set<std::string>& datasets) {
  std::set<std::string> paths;
  for (const Plan* node : fragment.remote_nodes()) {
    if (node->kind == Plan::Kind::table && node->inputs.empty()) {
      if (const std::string* path = path_of(*node, registry)) paths.insert(*path);
    }
    add_datasets(node->call.options, datasets, paths);
    for (const Expr& expression : node->expressions) add_datasets(expression, datasets, paths);
  }
  return paths;
}

bool holds_bound_data(const Fragment& fragment) {
  const std::vector<const Plan*> nodes = fragment.remote_nodes();
  return std::any_of(nodes.begin(), nodes.end(), [](const Plan* node) {
    return has_handle_option(node->call) || any_has_handle_option(node->expressions);
  });
}

bool can_be_read_again(const Plan& source, const Registry& registry) {
  const std::string* path = path_of(source, registry);
  std::error_code missing;
  return path == nullptr || !std::filesystem::is_other(*path, missing);
}

void JobInputs::add(const std::string& path, bool is_dataset) {
  const auto is_it = [&](const Input& input) { return input.path == path; };
  if (std::any_of(inputs.begin(), inputs.end(), is_it)) return;
  const bool is_exnode = exnode::is_exnode_path(path);
  if (is_exnode) stored.push_back(exnode::list_stored_blocks(path));
  const bool goes_as_arrays = is_dataset && !is_exnode;
  std::error_code unknown;
  if (!goes_as_arrays && std::filesystem::is_regular_file(path, unknown)) {
    files.emplace(path, InputFile::open(path));
  }
  // A node that read a file in place would follow the names in it out of the confinement.
  if (files_are_confined()) {
    inputs.push_back({path, goes_as_arrays});
    return;
  }
  // A link at the end stays, as the files that a data set names lie beside the link.
  const std::filesystem::path whole = std::filesystem::absolute(path, unknown);
  inputs.push_back(
      {path, goes_as_arrays,
       std::filesystem::weakly_canonical(whole.parent_path(), unknown) / whole.filename(),
       metadata::FileStamp::of(path).text});
}

}  // namespace codims::jobs
