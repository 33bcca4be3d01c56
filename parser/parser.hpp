#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "parser/ast.hpp"

namespace codims {

// Text past these limits is refused, so that nothing that walks a tree can overflow its stack.
inline constexpr std::size_t max_query_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t max_tokens = 1'000'000;
inline constexpr std::size_t max_nesting = 200;

// Statements with semicolons between them. Throws an Error whose range points into `text`.
std::vector<ast::Statement> parse(std::string_view text);

// Text that is exactly one query.
ast::QueryPtr parse_query(std::string_view text);

// Every word of the language, in capitals.
std::span<const std::string_view> keywords();

}  // namespace codims
