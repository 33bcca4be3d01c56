#pragma once

#include <concepts>
#include <type_traits>

namespace codims {

// Lets one function list the fields of a structure for both writing it and reading it.
template <class T, class Of>
concept Is = std::same_as<std::remove_const_t<T>, Of>;

}  // namespace codims
