#pragma once

#include <codims/registry.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/binder/scope.hpp"

namespace codims::cli {

struct Completions {
  std::size_t replaced = 0;          // bytes at the end of the text that a choice stands in for
  std::vector<std::string> choices;  // sorted
};

// What the last word of the text could become: a path inside single quotes, one of the shell's
// commands at the start, and otherwise a keyword, a program, an option, a setting or a view.
Completions complete(std::string_view text, const Registry& registry, const Scope& scope,
                     std::span<const std::string> commands);

}  // namespace codims::cli
