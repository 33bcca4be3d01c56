#pragma once

#include <codims/image.hpp>
#include <codims/program.hpp>

#include "apps/web/server/json.hpp"

namespace codims::web {

// What the statements of one request gave.
struct Outcome {
  // How much of each result is kept. Further rows are only counted.
  std::size_t most_rows = 0;
  std::size_t bytes_left = 64 << 20;  // for all results together
  bool wants_picture = false;         // the first picture itself, and none among the rows

  // Each is {"plan"}, or {"columns": [{"name", "type", "values"}], "rows"}.
  Json results = Json::array();
  std::vector<std::string> warnings = {};
  std::vector<std::string> notes = {};
  std::shared_ptr<const Image> picture = {};
};

std::unique_ptr<Writer> open_result_in(Outcome& outcome, const Schema& schema);

}  // namespace codims::web
