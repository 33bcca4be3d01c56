#pragma once

#include <string>
#include <vector>

namespace codims {

// Makes names differ in more than letter case: a second "x" becomes "x_2", and an empty name in
// third place "column3".
void make_distinct(std::vector<std::string>& names);

}  // namespace codims
