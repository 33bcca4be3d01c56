#pragma once

#include <string>
#include <string_view>

// Some libraries bring a dozen others with them, and loading them all would take longer than a
// small job. Each is linked to a module of its own, which is loaded on first use.
namespace codims {

// The path of a module or program that is installed with the core library.
std::string beside_core_library(std::string_view file);

// Throws a resource error if the module cannot be loaded.
void* symbol_of_module(std::string_view module, const char* symbol);

// `Calls` points to a library's functions. Its module, which codims_late_library makes in CMake,
// holds the one instance.
template <class Calls>
const Calls& late_library(std::string_view module) {
  static const auto* const calls =
      static_cast<const Calls*>(symbol_of_module(module, "codims_calls"));
  return *calls;
}

}  // namespace codims
