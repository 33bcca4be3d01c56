#pragma once

#include <codims/program.hpp>
#include <codims/registry.hpp>

namespace codims {

TableProgram blocks_program();
AggregateProgram composite_program();
void install_histograms(Registry& registry);
void install_isosurfaces(Registry& registry);
void install_path_sets(Registry& registry);
void install_vis_specs(Registry& registry);

template <class T>
Type handle_to() {
  return Type::handle_to(T::handle_name);
}

template <class T>
HandleType handle_type() {
  return {T::handle_name, T::decode};
}

template <class T>
const T& object_at(const Column& handles, std::size_t row) {
  return handles.values<Handle>()[row].as<T>();
}

// For programs whose every row is a large piece of work.
Kernel row_by_row(const Type& result, std::function<Value(const Batch&, std::size_t)> value_at);

// Hands the field that a constant visSpec names to the `blocks` that raycast reads from.
Rewrite field_from_vis_spec();

// The option of `blocks` that this rewrite sets. Users set `field`, which goes before it.
inline constexpr const char* vis_spec_field_option = "visspec_field";

}  // namespace codims
