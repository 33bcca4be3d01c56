#pragma once

#include <codims/dataset.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace codims::tracing {

// Up to three components, from one field of a data set or from several scalars.
struct FieldChoice {
  std::string name;  // choosing by it gives the same again
  std::vector<const FieldInfo*> parts;
  bool is_velocity = false;

  bool is_scalar() const { return parts.size() == 1 && parts[0]->components == 1; }
};

// The velocity that a user means by `name`: a vector, scalars such as "u,v,w", or if it is empty,
// one with a usual name, or else the only vector. Throws with the choices.
FieldChoice choose_velocity(const Dataset& dataset, std::string_view name);

// Scalars or vectors, from names with commas between them.
std::vector<FieldChoice> choose_fields(const Dataset& dataset, std::string_view names);

}  // namespace codims::tracing
