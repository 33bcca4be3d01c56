#include "apps/web/server/json.hpp"

#include <cmath>
#include <codims/error.hpp>

namespace codims::web {

Json json_of(const Value& value) {
  constexpr std::int64_t exact_integers = std::int64_t{1} << 53;
  switch (value.type().kind()) {
    case Type::any: return nullptr;
    case Type::boolean: return value.boolean();
    case Type::vec3:
      return {json_of(value.vec3().x), json_of(value.vec3().y), json_of(value.vec3().z)};
    case Type::integer:
      if (value.integer() > -exact_integers && value.integer() < exact_integers) {
        return value.integer();
      }
      break;
    case Type::real:
      if (std::isfinite(value.real())) return value.real();
      break;
    default: break;
  }
  return value.to_string();
}

Options options_of(const Json& object) {
  Options options;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (value.is_boolean()) {
      options.set(name, value.get<bool>());
    } else if (value.is_number_integer()) {
      options.set(name, value.get<std::int64_t>());
    } else if (value.is_number()) {
      options.set(name, value.get<double>());
    } else if (!value.is_null()) {
      options.set(name, value.get<std::string>());
    }
  }
  return options;
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json parse_request(std::string_view body) {
  constexpr int most_depth = 4;
  constexpr int most_parts = 2000;
  int parts = 0;
  const auto limit = [&parts](int depth, Json::parse_event_t, const Json&) {
    if (depth > most_depth || ++parts > most_parts) {
      throw Error(ErrorKind::usage, "the request has too many parts");
    }
    return true;
  };
  Json request = Json::parse(body, limit, false);
  if (!request.is_object()) throw Error(ErrorKind::usage, "the request is not a JSON object");
  return request;
}

}  // namespace codims::web
