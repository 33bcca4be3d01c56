#pragma once

#include <codims/program.hpp>
#include <string>

namespace codims::cli {

// Text with its control characters spelled out, so that data cannot command the terminal.
std::string printable(std::string_view text);

// Aligned columns for a person to read. Of a long result it shows the first and the last rows.
std::unique_ptr<Writer> open_table_writer(const Schema& schema,
                                          std::function<void(const std::string&)> print);

}  // namespace codims::cli
