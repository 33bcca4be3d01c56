#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What the text headers of NRRD and MetaImage have in common.
namespace codims {

std::vector<std::string_view> words_of(std::string_view text);

// `names` has blanks between them.
bool is_among(std::string_view name, std::string_view names);

// In lower case, without blanks, hyphens and underscores.
std::string plain_spelling(std::string_view name);

// Of the data file that a header names by a pattern such as "slice%03d.raw".
std::string numbered_path(const std::string& header_path, std::string_view pattern,
                          std::int64_t number);

void check_data_file_limit(const std::string& header_path, std::int64_t count);

}  // namespace codims
