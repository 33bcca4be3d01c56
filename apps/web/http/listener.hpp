#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// All that the viewer needs of HTTP, and the boundary of the module that holds the library.
namespace codims::web {

inline constexpr std::size_t most_request_bytes = 8 << 20;

struct Request {
  std::string method;
  std::string path;
  std::string token;  // the address's ?token=
  std::string host;
  std::string origin;  // empty if none was sent
  std::string_view body;
};

struct Response {
  int status = 200;
  std::string type;
  std::string_view body;
  std::shared_ptr<const void> owner = {};  // of the body
  std::vector<std::pair<std::string, std::string>> headers = {};

  static Response of(std::string type, std::string bytes, int status = 200) {
    const auto owner = std::make_shared<const std::string>(std::move(bytes));
    return {status, std::move(type), *owner, owner};
  }
};

// Called from many threads at once.
using Handler = std::function<Response(const Request&)>;

// Listens on the loopback address, at any free port if `port` is 0, and answers on threads of its
// own until the process ends. Returns the port, or -1 with errno set.
extern "C" int codims_listen(int port, const Handler& handler);

}  // namespace codims::web
