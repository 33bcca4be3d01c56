#include "engine/transport/endpoint.hpp"

#include <algorithm>
#include <codims/text.hpp>

namespace codims {

std::optional<Endpoint> Endpoint::parse(std::string_view text) {
  Endpoint endpoint;
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  if (colon != std::string_view::npos) {
    const std::optional<std::int64_t> port = parse_integer(text.substr(colon + 1));
    if (!port || *port < 0 || *port > UINT16_MAX) return std::nullopt;
    endpoint.port = static_cast<std::uint16_t>(*port);
  }
  std::string_view name = text.substr(0, colon);
  endpoint.host = name;
  const bool bracketed = name.starts_with('[') && name.ends_with(']');
  if (bracketed) name = name.substr(1, name.size() - 2);
  const std::string_view marks = bracketed ? ":." : ".-_";
  const bool plain = std::all_of(name.begin(), name.end(), [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           marks.find(letter) != std::string_view::npos;
  });
  if (name.empty() || name.size() > 253 || !plain) return std::nullopt;
  return endpoint;
}

}  // namespace codims
