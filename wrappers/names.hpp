#pragma once

#include <codims/type.hpp>

namespace codims {

// Makes names differ in more than letter case: a second "x" becomes "x_2", and an empty name in
// third place "column3".
void make_names_distinct(Schema& schema);

}  // namespace codims
