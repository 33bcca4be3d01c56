#include "apps/tracing/trace_query.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/programs/step_options.hpp"

namespace codims {

std::string trace_query(const Options& given) {
  try {
    Options checked = given;
    if (!given.has("dt")) checked.set("dt", 1.0);
    tracing::course_of(checked);
  } catch (const Error& error) {
    throw Error(ErrorKind::usage, error.what(), error.hint());
  }
  std::string text = "SELECT * FROM trace(" + given["flow"].to_sql();
  for (const char* name : {"seeds", "field", "dt", "steps", "t0", "method", "ends"}) {
    if (given.has(name)) text += fmt::format(", {} => {}", name, given[name].to_sql());
  }
  return text + ")";
}

}  // namespace codims
