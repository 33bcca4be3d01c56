#include "engine/plugin_loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <codims/plugin.hpp>

namespace codims {

void load_plugin(const std::string& path, Registry& registry) {
  const auto refusal = [&](std::string_view cause, const std::string& hint = {}) {
    return Error(ErrorKind::data, fmt::format("cannot load the plug-in \"{}\": {}", path, cause),
                 hint);
  };
  const std::string rebuild = "build it again against the headers of this CoDIMS";

  // A bare name would be looked for among the system's libraries. Binding is lazy so that a
  // library for another version gets as far as saying so.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string cause = dlerror();
    throw refusal(cause, cause.find("undefined symbol") != std::string::npos ? rebuild : "");
  }
  const auto* entry = static_cast<const PluginEntry*>(dlsym(library, "codims_plugin"));
  if (entry == nullptr) {
    throw refusal("it is not a CoDIMS plug-in", "a plug-in's source has one CODIMS_PLUGIN block");
  }
  if (entry->interface_version != plugin_interface_version) {
    throw refusal(
        fmt::format("it was built for interface version {}, and this CoDIMS has version {}",
                    entry->interface_version, plugin_interface_version),
        rebuild);
  }
  const std::vector<std::string>& loaded = registry.plugins();
  if (std::find(loaded.begin(), loaded.end(), entry->name) != loaded.end()) return;

  Registry extended = registry;
  try {
    extended.begin_plugin(entry->name);
    entry->install(extended);
    extended.begin_plugin({});
  } catch (const Error& error) {
    throw refusal(error.what(), error.hint());
  } catch (const std::exception& error) {
    throw refusal(error.what());
  }
  registry = std::move(extended);
}

}  // namespace codims
