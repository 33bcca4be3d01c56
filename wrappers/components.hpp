#pragma once

#include <codims/dataset.hpp>
#include <memory>
#include <string>

// Scalars that come from fields of several components.
namespace codims {

template <class T>
using Magnitude = std::conditional_t<sizeof(T) == sizeof(double), double, float>;

Array magnitudes_of(const Array& vectors);

// If `name` is no field but means a part of one, as U.x, U_0, U[0] and U.magnitude do, the data set
// with that scalar as its only field. Otherwise the data set itself.
std::shared_ptr<const Dataset> with_component(std::shared_ptr<const Dataset> dataset,
                                              const std::string& name);

}  // namespace codims
