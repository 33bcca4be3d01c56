#pragma once

#include <codims/value.hpp>
#include <string>

namespace codims {

// The query for the flags of `codims trace`. "flow" is a path, and "seeds" a path or a generator
// such as "line:0,0,0:1,0,0:50". If "output" is a .png file, the query draws the paths.
std::string trace_query(const Options& given);

}  // namespace codims
