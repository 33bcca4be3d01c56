#pragma once

// All that a plug-in needs. Read column.hpp first, then program.hpp and registry.hpp.
#include <codims/dataset.hpp>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <codims/registry.hpp>
#include <codims/text.hpp>

namespace codims {

// Goes up with every change to these headers that a built plug-in would not survive.
inline constexpr int plugin_interface_version = 1;

// The layout of this structure never changes, so that any version can be told from any other.
struct PluginEntry {
  int interface_version;
  const char* name;
  void (*install)(Registry&);
};

}  // namespace codims

// Begins the function that registers a plug-in's programs. A library has one.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CODIMS_PLUGIN(name, registry)                                                             \
  static void codims_install_##name(::codims::Registry& registry);                                \
  extern "C" __attribute__((visibility("default"))) const ::codims::PluginEntry codims_plugin = { \
      ::codims::plugin_interface_version, #name, codims_install_##name};                          \
  static void codims_install_##name(::codims::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
