#include "engine/plugin_loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <codims/plugin.hpp>
#include <codims/program_errors.hpp>
#include <filesystem>
#include <map>
#include <mutex>

namespace codims {
namespace {

using Library = std::unique_ptr<void, int (*)(void*)>;

constexpr const char* rebuild_hint = "build it again against the headers of this CoDIMS";

[[noreturn]] void refuse_library(const std::string& cause, const std::string& hint = {}) {
  throw Error(ErrorKind::data, cause, hint);
}

const PluginEntry& entry_of(const Library& library) {
  const auto* entry = static_cast<const PluginEntry*>(dlsym(library.get(), "codims_plugin"));
  if (entry == nullptr) {
    refuse_library("it is not a CoDIMS plug-in", "a plug-in's source has one CODIMS_PLUGIN block");
  }
  if (entry->interface_version != plugin_interface_version) {
    refuse_library(
        fmt::format("it was built for interface version {}, and this CoDIMS has version {}",
                    entry->interface_version, plugin_interface_version),
        rebuild_hint);
  }
  return *entry;
}

// Every symbol is bound now, since a missing one would end the process at its first call.
Library open_library(const std::string& file) {
  Library library(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose);
  if (library) return library;
  std::string cause = dlerror();
  if (cause.starts_with(file + ": ")) cause.erase(0, file.size() + 2);
  if (cause.find("undefined symbol") == std::string::npos) refuse_library(cause);
  // If the library is for another version, that is the better thing to say.
  library.reset(dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL));
  if (library) entry_of(library);
  refuse_library(cause, rebuild_hint);
}

// A process keeps the code that it first loaded from a path, whatever the file holds later. And
// plans know a plug-in only by its name, so that must stand for one library.
void refuse_other_code(const std::string& file, const PluginEntry& entry) {
  using Build = std::pair<const PluginEntry*, std::filesystem::file_time_type>;
  static std::mutex mutex;
  static std::map<std::string, Build> first_builds;
  const std::lock_guard lock(mutex);
  const Build build{&entry, std::filesystem::last_write_time(file)};
  const Build& first = first_builds.emplace(entry.name, build).first->second;
  if (first.first != build.first) {
    refuse_library(fmt::format("another library with the name {} is loaded", entry.name),
                   "give one of them another name in its CODIMS_PLUGIN");
  }
  if (first.second != build.second) {
    refuse_library("it has changed since it was loaded", "start CoDIMS again to use the new build");
  }
}

template <class Result, class... Arguments>
void name_failures(std::function<Result(Arguments...)>& code, const Program& owner) {
  code = [code, owner](Arguments... arguments) {
    return run_program(owner, {}, [&] { return code(arguments...); });
  };
}

// Rewrites and readers are not programs, so nothing else knows their plug-in when they fail.
void name_new_failures(const Registry& before, Registry& after, const std::string& plugin) {
  for (std::size_t i = before.rewrites().size(); i < after.rewrites().size(); ++i) {
    auto& rewrite = const_cast<Rewrite&>(after.rewrites()[i]);
    name_failures(rewrite.apply, {.name = rewrite.name, .plugin = plugin});
  }
  for (std::size_t i = before.readers().size(); i < after.readers().size(); ++i) {
    auto& reader = const_cast<DatasetReader&>(after.readers()[i]);
    name_failures(reader.open, {.name = reader.extensions.at(0), .plugin = plugin});
  }
}

void install_library(const PluginEntry& entry, Registry& registry) {
  const std::vector<std::string>& loaded = registry.plugins();
  if (std::find(loaded.begin(), loaded.end(), entry.name) != loaded.end()) return;
  Registry extended = registry;
  extended.begin_plugin(entry.name);
  entry.install(extended);
  extended.begin_plugin({});
  name_new_failures(registry, extended, entry.name);
  registry = std::move(extended);
}

}  // namespace

void load_plugin(const std::string& path, Registry& registry) {
  const auto refusal = [&](std::string_view cause, const std::string& hint = {}) {
    return Error(ErrorKind::data, fmt::format("cannot load the plug-in \"{}\": {}", path, cause),
                 hint);
  };
  // A bare name would be looked for among the system's libraries.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  try {
    Library library = open_library(file);
    const PluginEntry& entry = entry_of(library);
    static_cast<void>(library.release());  // its code runs from here on, so it stays loaded
    refuse_other_code(file, entry);
    install_library(entry, registry);
  } catch (const Error& error) {
    throw refusal(error.what(), error.hint());
  } catch (const std::exception& error) {
    throw refusal(error.what());
  } catch (...) {
    throw refusal("it threw something that is no exception");
  }
}

}  // namespace codims
