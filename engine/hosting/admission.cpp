#include "engine/hosting/admission.hpp"

#include <fmt/core.h>
#include <tbb/info.h>

#include <algorithm>
#include <codims/memory.hpp>
#include <filesystem>

#include "engine/depot/depot.hpp"
#include "metadata/file_stamp.hpp"

namespace codims::jobs {
namespace {

constexpr std::size_t most_plugins = 64;

// A job names its plug-ins, and the node never receives code.
void add_plugin(HostedJob& job, const std::string& name, const std::string& folder) {
  const std::string path = folder + "/" + name;
  const std::string stamp = name.find_first_of(std::string("/\0", 2)) == std::string::npos
                                ? metadata::FileStamp::of(path).text
                                : "";
  if (stamp.empty() || job.settings.plugins.size() == most_plugins) {
    throw Error(
        ErrorKind::resource, fmt::format("it lacks the plug-in \"{}\"", printable_text(name)),
        job.call->peer().member ? fmt::format("copy the library into \"{}\" there", folder) : "");
  }
  job.settings.plugins.push_back(path);
  job.kind += fmt::format("/{}/{}", name, stamp);
}

}  // namespace

JobOptions settled(JobOptions options) {
  if (options.threads == 0) options.threads = tbb::info::default_concurrency();
  if (options.memory == 0) options.memory = default_memory_limit() / 8 * 5;
  for (std::string& folder : options.listed_folders) {
    std::error_code failure;
    if (!std::filesystem::is_directory(folder, failure)) {
      throw Error(ErrorKind::usage,
                  fmt::format("--allow names \"{}\", which is no folder", folder));
    }
    folder = std::filesystem::canonical(folder);
  }
  options.plugin_folder = std::filesystem::absolute(options.plugin_folder);
  return options;
}

std::shared_ptr<const HostedJob> admit_job(const CallPtr& call, Node& node,
                                           const JobOptions& options) {
  const Peer& peer = call->peer();
  const Message& request = call->request();
  if (const auto theirs = WireReader(request.body.view).read<std::string>(); theirs != version()) {
    throw Error(ErrorKind::resource,
                fmt::format("it runs CoDIMS {}, not {}", version(), printable_text(theirs)),
                "use the same version on all machines");
  }
  HostedJob job{call,
                decode<std::uint64_t>(request.head),
                decode<JobSpec>(request.body.view),
                {options.threads, peer.member ? options.memory : options.memory / 2},
                fmt::format("{} {}", peer.key.hex(), peer.member)};
  const std::vector<DataSetAccess>& sets = job.spec.data_sets;
  if (peer.member) {
    job.settings.listed_folders = options.listed_folders;
  } else if (std::none_of(sets.begin(), sets.end(),
                          [&](const DataSetAccess& set) { return node.depot().holds(set); })) {
    throw Error(ErrorKind::resource,
                "you are not one of its members, and it holds none of the query's data",
                "a member can admit the key that `codims key` prints");
  }
  for (const std::string& name : job.spec.plugins) add_plugin(job, name, options.plugin_folder);
  return std::make_shared<const HostedJob>(std::move(job));
}

}  // namespace codims::jobs
