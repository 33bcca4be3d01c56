#pragma once

#include <codims/files.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace codims {

// Nothing if the text is not UTF-8.
std::optional<std::u32string> decode_utf8(std::string_view text);

// Empty for a number that is no character.
std::string encode_utf8(char32_t character);

bool is_utf8(std::string_view text);

// The file's text as UTF-8. `encoding` is a name that iconv knows.
InputFile to_utf8(const std::string& path, const InputFile& file, const std::string& encoding);

}  // namespace codims
