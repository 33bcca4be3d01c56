#pragma once

#include <chrono>
#include <mutex>

#include "apps/web/http/listener.hpp"
#include "engine/transport/allowance.hpp"

namespace codims::web {

// Decides which requests are answered. Another site that the user visits can send requests to
// loopback, and can give its own name that address, so the token alone would not do.
class Gate {
 public:
  static constexpr double requests_per_second = 500;
  static constexpr double requests_at_once = 2000;
  using Time = Allowance::Time;

  struct Verdict {
    int status = 200;
    std::string text;  // the reason for a refusal, or else what is asked for; "" is the page
  };

  // `public_url` is where a proxy shows the server, if one does. Throws a usage error for a bad
  // one.
  Gate(std::string token, const std::string& public_url);

  const std::string& token() const { return token_; }
  std::string address(int port) const;

  // The page is at /?token=TOKEN, and all else under /TOKEN/.
  Verdict judge(const Request& request, Time now);

 private:
  bool is_token(std::string_view given) const;
  bool has_allowance(Time now);

  std::string token_;
  std::string public_origin_;
  std::string public_host_;
  std::string prefix_;  // without a slash at its end

  std::mutex mutex_;
  Allowance allowance_{{requests_per_second, requests_at_once}};
};

}  // namespace codims::web
