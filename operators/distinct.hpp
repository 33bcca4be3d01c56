#pragma once

#include <codims/program.hpp>

namespace codims {

// Gives `aggregate` each group's arguments once, however often and wherever they arrive.
std::unique_ptr<Accumulator> over_distinct_rows(std::unique_ptr<Accumulator> aggregate,
                                                const Expr& call);

}  // namespace codims
