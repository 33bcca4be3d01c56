#pragma once

#include <codims/dataset.hpp>
#include <codims/program.hpp>

namespace codims {

// What a call to `blocks` cuts up: its file, or one component of a field there, and resampled if
// it is a mesh or the call came from `resample`. The runtime must outlive it.
std::shared_ptr<const Dataset> open_volume(const Options& options, Runtime& runtime);

// Before that, where the query was typed: settles the option "space", as only the file tells its
// own.
void bind_volume(Options& options, Runtime& runtime);

// The same for two calls only if they open the same volume.
std::string volume_key(const Options& options);

// Binds to `blocks`.
TableProgram resample_program();

}  // namespace codims
