#pragma once

#include <codims/registry.hpp>
#include <string>

#include "parser/ast.hpp"

namespace codims {

// The same file from any folder. Links are not followed, so one can still be pointed elsewhere.
std::string absolute_path(std::string_view path);

// The query's text, with each path that is written in it made absolute. A path is text in FROM, or
// given to an argument or option that is named `path`, takes a relation, or is the first option
// and names a file. A path that comes from a parameter is left to the run that gives it.
std::string with_absolute_paths(const ast::Query& query, const Registry& registry);

}  // namespace codims
