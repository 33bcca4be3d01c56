#include "wrappers/late_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <codims/buffer.hpp>
#include <codims/error.hpp>

#include "wrappers/reading.hpp"

namespace codims {

std::string beside_core_library(std::string_view file) {
  Dl_info core_library{};
  dladdr(reinterpret_cast<const void*>(&allocate), &core_library);
  return path_beside(core_library.dli_fname, file);
}

void* symbol_of_module(std::string_view module, const char* symbol) {
  const std::string path = beside_core_library(fmt::format("libcodims_{}.so", module));
  void* const library = dlopen(path.c_str(), RTLD_LAZY);
  void* const found = library == nullptr ? nullptr : dlsym(library, symbol);
  if (found != nullptr) return found;
  throw Error(ErrorKind::resource, fmt::format("a part of CoDIMS cannot be loaded: {}", dlerror()),
              "install it again; a copy of the program needs its libraries with it");
}

}  // namespace codims
