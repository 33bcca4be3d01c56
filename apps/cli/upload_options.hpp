#pragma once

#include <optional>

#include "apps/cli/command.hpp"
#include "engine/control.hpp"
#include "engine/sharing/sharing.hpp"

namespace codims::cli {

std::string text_or_empty(const Options& given, std::string_view name);
std::optional<std::size_t> count_if_given(const Options& given, std::string_view name);

std::vector<Flag> upload_flags();
sharing::UploadOptions upload_options(const Options& given, Control& control);

}  // namespace codims::cli
