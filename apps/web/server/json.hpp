#pragma once

#include <codims/value.hpp>
#include <nlohmann/json.hpp>

namespace codims::web {

using Json = nlohmann::json;

// What JavaScript's numbers cannot hold goes as text, and so does a handle.
Json json_of(const Value& value);

// From an object of booleans, numbers, texts and nulls.
Options options_of(const Json& object);

// In ASCII, whatever bytes its texts hold.
std::string text_of(const Json& json);

// Throws a usage error unless it is a small, shallow object.
Json parse_request(std::string_view body);

}  // namespace codims::web
