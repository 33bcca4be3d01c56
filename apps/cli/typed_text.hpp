#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// What the shell must know of query text that is still being typed.
namespace codims::cli {

enum class Typed {
  nothing,     // only blanks and comments
  unfinished,  // its last statement has no semicolon yet
  finished,
};

Typed how_far_typed(std::string_view text);

// Where the quoted text, quoted name or comment begins that is still open at the end.
std::optional<std::size_t> unclosed_from(std::string_view text);

// What stands between single quotes, as the text that it means.
std::string without_doubled_quotes(std::string_view typed);

}  // namespace codims::cli
