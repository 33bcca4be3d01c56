#include "apps/web/server/gate.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/text.hpp>

namespace codims::web {
namespace {

std::string_view without_port(std::string_view host) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  return colon != std::string_view::npos && host[colon] == ':' ? host.substr(0, colon) : host;
}

// At any port, since a tunnel may come from another.
bool is_loopback(std::string_view host) {
  const std::string_view name = without_port(host);
  return name == "127.0.0.1" || name == "localhost" || name == "[::1]";
}

}  // namespace

Gate::Gate(std::string token, const std::string& public_url) : token_(std::move(token)) {
  if (public_url.empty()) return;
  const std::string url = lower_case(public_url);
  const bool secure = url.starts_with("https://");
  const std::size_t host = url.find("://") + 3;
  const std::size_t path = std::min(url.find('/', host), url.size());
  if (!(secure || url.starts_with("http://")) || path == host ||
      url.find_first_of("?#@% ") != std::string::npos) {
    throw Error(ErrorKind::usage,
                fmt::format("--public-url takes an address such as https://lab.example/codims/, "
                            "not \"{}\"",
                            public_url));
  }
  public_host_ = url.substr(host, path - host);
  // Browsers leave out the usual port.
  if (public_host_.ends_with(secure ? ":443" : ":80")) public_host_.erase(public_host_.rfind(':'));
  public_origin_ = url.substr(0, host) + public_host_;
  prefix_ = public_url.substr(path);
  prefix_.erase(prefix_.find_last_not_of('/') + 1);
}

std::string Gate::address(int port) const {
  return fmt::format(
      "{}/?token={}",
      public_origin_.empty() ? fmt::format("http://127.0.0.1:{}", port) : public_origin_ + prefix_,
      token_);
}

Gate::Verdict Gate::judge(const Request& request, Time now) {
  const std::string host = lower_case(request.host);
  const bool is_public = !public_host_.empty() && without_port(host) == without_port(public_host_);
  if (!is_loopback(host) && !is_public) {
    return {403, "this server does not answer to that host name; see --public-url"};
  }
  const std::string origin = lower_case(request.origin);
  if (!origin.empty() && origin != public_origin_ && (is_public || origin != "http://" + host)) {
    return {403, "requests from another site are refused"};
  }
  // A proxy may pass its prefix on, or take it off.
  std::string_view path = request.path;
  if (path.starts_with(prefix_ + "/")) path.remove_prefix(prefix_.size());
  if (path.starts_with('/')) path.remove_prefix(1);
  const std::size_t slash = path.find('/');
  if (!is_token(path.empty() ? request.token : path.substr(0, slash))) {
    return {403, "open the whole address that `codims view` printed, with its token"};
  }
  // Only those with the token count, so that a stranger cannot use the allowance up.
  if (!has_allowance(now)) return {429, "too many requests; try again in a moment"};
  if (path.empty()) return {};
  if (slash >= path.size() - 1) return {404, "there is no such page"};
  return {200, std::string(path.substr(slash + 1))};
}

bool Gate::is_token(std::string_view given) const {
  return given.size() == token_.size() &&
         sodium_memcmp(given.data(), token_.data(), token_.size()) == 0;
}

bool Gate::has_allowance(Time now) {
  const std::lock_guard lock(mutex_);
  return allowance_.spend(1, now);
}

}  // namespace codims::web
