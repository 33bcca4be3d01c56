#pragma once

#include <codims/registry.hpp>

namespace codims::functions {

void add_arithmetic(Registry& registry);
void add_comparisons(Registry& registry);
void add_membership(Registry& registry);
void add_cast(Registry& registry);
void add_math(Registry& registry);
void add_text(Registry& registry);
void add_like(Registry& registry);
void add_vectors(Registry& registry);
void add_totals(Registry& registry);
void add_extremes(Registry& registry);
void add_quantiles(Registry& registry);
void add_range(Registry& registry);
void add_window(Registry& registry);
void add_formatting(Registry& registry);
void add_group_concat(Registry& registry);

}  // namespace codims::functions
