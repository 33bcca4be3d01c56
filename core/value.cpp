#include <fmt/core.h>

#include <codims/error.hpp>
#include <codims/text.hpp>
#include <codims/value.hpp>

namespace codims {

std::string Object::describe(std::int64_t /*part*/) const { return lower_case(type_name()); }

std::string Object::encode() const {
  throw Error(ErrorKind::query, fmt::format("a {} cannot leave this process", type_name()));
}

Type Value::type() const {
  if (const auto* owned = std::get_if<Owned>(&data_)) {
    return Type::handle_to(owned->object->type_name());
  }
  return static_cast<Type::Kind>(data_.index());
}

template <class T>
const T& Value::get(Type::Kind wanted) const {
  if (const T* value = std::get_if<T>(&data_)) return *value;
  throw Error(ErrorKind::query, fmt::format("expected a value of type {}, but got {}",
                                            Type(wanted).name(), to_sql()));
}

bool Value::boolean() const { return get<bool>(Type::boolean); }
std::int64_t Value::integer() const { return get<std::int64_t>(Type::integer); }
const std::string& Value::text() const { return get<std::string>(Type::text); }
Vec3 Value::vec3() const { return get<Vec3>(Type::vec3); }

double Value::real() const {
  if (const auto* whole = std::get_if<std::int64_t>(&data_)) return static_cast<double>(*whole);
  return get<double>(Type::real);
}

Handle Value::handle() const {
  const auto& owned = get<Owned>(Type::handle);
  return {owned.object.get(), owned.part};
}

std::string Value::to_string() const {
  switch (type().kind()) {
    case Type::boolean: return boolean() ? "true" : "false";
    case Type::integer: return std::to_string(integer());
    case Type::real: return format_real(real());
    case Type::text: return text();
    case Type::vec3:
      return fmt::format("({}, {}, {})", format_real(vec3().x), format_real(vec3().y),
                         format_real(vec3().z));
    case Type::handle: return handle().object->describe(handle().part);
    default: return "NULL";
  }
}

std::string Value::to_sql() const {
  switch (type().kind()) {
    case Type::text: return quote_text(text());
    case Type::vec3: return "vec3" + to_string();
    case Type::handle: return "<" + to_string() + ">";
    default: return to_string();
  }
}

const Value& Options::operator[](std::string_view name) const {
  static const Value unset;
  for (const Entry& entry : entries_) {
    if (entry.first == name) return entry.second;
  }
  return unset;
}

void Options::set(std::string_view name, Value value) {
  for (Entry& entry : entries_) {
    if (entry.first == name) {
      entry.second = std::move(value);
      return;
    }
  }
  entries_.emplace_back(name, std::move(value));
}

}  // namespace codims
