#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace codims {

struct Endpoint {
  std::string host;  // a name, an IPv4 address, or an IPv6 address in brackets
  std::uint16_t port = 0;

  // "host:port", or "host" for port 0. Nothing else may reach ZeroMQ, whose own syntax says more.
  static std::optional<Endpoint> parse(std::string_view text);

  std::string text() const { return host + ":" + std::to_string(port); }
};

}  // namespace codims
