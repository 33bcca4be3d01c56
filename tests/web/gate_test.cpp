#include "apps/web/server/gate.hpp"

#include <doctest/doctest.h>

#include <codims/error.hpp>

namespace codims::web {
namespace {

int status_of(Gate& gate, const std::string& host, const std::string& origin = "",
              const std::string& path = "/secret/main.js", Gate::Time now = {}) {
  return gate.judge({.method = "GET", .path = path, .host = host, .origin = origin}, now).status;
}

TEST_CASE("only loopback's names are answered, at any port") {
  Gate gate("secret", "");
  for (const char* host : {"127.0.0.1:8000", "localhost:9", "LOCALHOST", "[::1]:80"}) {
    CHECK_MESSAGE(status_of(gate, host) == 200, host);
  }
  for (const char* host : {"", "other.test:8000", "localhost.other.test", "127.0.0.1.other.test:80",
                           "localhost:80@other.test", "127.0.0.10", ":80"}) {
    CHECK_MESSAGE(status_of(gate, host) == 403, host);
  }
}

TEST_CASE("an origin must be the page's own") {
  Gate gate("secret", "");
  CHECK(status_of(gate, "localhost:8000", "http://localhost:8000") == 200);
  for (const char* origin : {"null", "http://localhost:8001", "http://other.test"}) {
    CHECK_MESSAGE(status_of(gate, "localhost:8000", origin) == 403, origin);
  }
}

TEST_CASE("every path needs the whole token") {
  Gate gate("secret", "");
  for (const char* path :
       {"/", "", "/main.js", "/secre/main.js", "/secrets/main.js", "//main.js"}) {
    CHECK_MESSAGE(status_of(gate, "localhost", "", path) == 403, path);
  }
  CHECK(status_of(gate, "localhost", "", "/secret") == 404);
  CHECK(status_of(gate, "localhost", "", "/secret/") == 404);
  CHECK(gate.judge({.path = "/", .token = "secret", .host = "localhost"}, {}).status == 200);
  CHECK(gate.judge({.path = "/secret/api/rows", .host = "localhost"}, {}).text == "api/rows");
}

TEST_CASE("a proxy may keep or change the host and the prefix") {
  Gate gate("secret", "https://Lab.test:443/viewer/");
  CHECK(gate.address(8000) == "https://lab.test/viewer/?token=secret");
  for (const char* host : {"lab.test", "127.0.0.1:8000"}) {
    for (const char* path : {"/viewer/secret/main.js", "/secret/main.js"}) {
      CHECK(status_of(gate, host, "https://lab.test", path) == 200);
      CHECK(status_of(gate, host, "http://lab.test", path) == 403);
      CHECK(status_of(gate, host, "https://lab.test:8443", path) == 403);
    }
  }
  CHECK(status_of(gate, "other.test") == 403);
}

TEST_CASE("a public address must be one") {
  for (const char* url :
       {"lab.test", "ftp://lab.test/", "https://", "https://lab.test/?a=1", "x"}) {
    CHECK_THROWS_AS(Gate("secret", url), Error);
  }
}

TEST_CASE("requests past the rate are refused, and strangers use none of it") {
  Gate gate("secret", "");
  const auto answered = [&](const std::string& path, Gate::Time now) {
    int count = 0;
    for (int i = 0; i < 3 * Gate::requests_at_once; ++i) {
      count += status_of(gate, "localhost", "", path, now) == 200 ? 1 : 0;
    }
    return count;
  };
  const Gate::Time start;
  CHECK(answered("/wrong/main.js", start) == 0);
  CHECK(answered("/secret/main.js", start) == Gate::requests_at_once);
  CHECK(status_of(gate, "localhost") == 429);
  CHECK(answered("/secret/main.js", start + std::chrono::seconds(1)) == Gate::requests_per_second);
}

}  // namespace
}  // namespace codims::web
