#pragma once

#include <codims/value.hpp>
#include <string>

namespace codims {

// The query for the options of trace(...), of which "flow" and "seeds" are paths. Others are
// ignored.
std::string trace_query(const Options& given);

}  // namespace codims
