#include <codims/text.hpp>
#include <codims/type.hpp>

namespace codims {

std::string Type::name() const {
  switch (kind_) {
    case boolean: return "BOOLEAN";
    case integer: return "INTEGER";
    case real: return "REAL";
    case text: return "TEXT";
    case vec3: return "VEC3";
    case handle: return handle_name_.empty() ? "HANDLE" : handle_name_;
    default: return "ANY";
  }
}

std::optional<std::size_t> find_field(const Schema& schema, std::string_view name) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (same_name(schema[i].name, name)) return i;
  }
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (!name.empty() && same_name(schema[i].alias, name)) return i;
  }
  return std::nullopt;
}

std::string component_name(std::string_view column, std::size_t axis) {
  const std::string letter(1, "xyz"[axis]);
  return same_name(column, "point") ? letter : std::string(column) + "_" + letter;
}

}  // namespace codims
