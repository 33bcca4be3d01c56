#pragma once

#include <codims/dataset.hpp>
#include <codims/program.hpp>
#include <memory>
#include <string>
#include <vector>

// Volumes without a header.
namespace codims {

// The options with which a table program takes such a file, after its own.
std::vector<Option> with_raw_options(std::vector<Option> own);

// Those of them that are set, as they are written after a call's path.
std::string raw_arguments(const Options& options);

// The data set that a call names in its option "path". With any of those options, the file holds
// bare values, whatever its extension. It is opened once for a statement.
std::shared_ptr<const Dataset> open_called_dataset(const Options& options, Runtime& runtime);

// The counts in an option such as '256x256x113', of which there may be from one to `most`.
std::vector<std::size_t> sizes_in(const Options& options, std::string_view name, std::size_t most);

}  // namespace codims
