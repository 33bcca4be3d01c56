#pragma once

#include <span>
#include <string_view>

namespace codims::web {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

// The files of apps/web/page, which the build puts into the program.
std::span<const PageFile> page_files();

}  // namespace codims::web
