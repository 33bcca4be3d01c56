#include "operators/functions/install.hpp"

#include "operators/functions/families.hpp"
#include "operators/once.hpp"

namespace codims {

void install_functions(Registry& registry) {
  using namespace functions;
  for (const auto add : {add_arithmetic, add_comparisons, add_membership, add_cast, add_math,
                         add_text, add_like, add_vectors, add_totals, add_extremes, add_quantiles,
                         add_range, add_window, add_once, add_formatting, add_group_concat}) {
    add(registry);
  }
}

}  // namespace codims
