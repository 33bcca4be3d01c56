#pragma once

#include <codims/value.hpp>
#include <string>

namespace codims {

// The query that gives a picture for each time and frame of the volume `data`. The other options,
// which may all be missing, are `view` (a path, or XML) or `view_text`, `orbit`, `blocks`, `field`,
// `time`, and `paths` (a file) or `path_set` (a query that gives one). With `save-view`, a second
// statement writes the complete visSpec there.
std::string render_query(const Options& options);

// The same for the isosurface at `value` of each time, with `blocks`, `field` and `time`.
std::string isosurface_query(const Options& options);

}  // namespace codims
