#pragma once

#include <filesystem>

namespace codims {

// A hidden name in the folder for a file that is being written. A process's first call for a
// folder also removes the drafts that killed processes of this machine left there.
std::filesystem::path new_draft_path(const std::filesystem::path& folder);

}  // namespace codims
