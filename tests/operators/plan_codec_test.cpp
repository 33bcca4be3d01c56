#include "optimizer/plan_codec.hpp"

#include <doctest/doctest.h>

#include "tests/support/session.hpp"

namespace codims {
namespace {

// Sends every bound plan through its bytes before it goes on to run.
void add_round_trip(Registry& registry, std::string& bytes) {
  registry.add(Rewrite{"round trip", [&bytes](Plan& node, Planner& planner) {
                         const std::string encoded = encode_plan(node);
                         node = decode_plan(encoded, planner.runtime().registry());
                         if (encoded.size() > bytes.size()) bytes = encoded;
                       }});
}

const char* const query =
    "WITH t(k, v) AS (VALUES (1, 'a'), (2, NULL), (2, 'c''')) "
    "SELECT k, count(DISTINCT v), max(vec3(k, 0.5, -1).y), CASE WHEN k > 1 THEN true END "
    "FROM t LEFT JOIN range(2) r ON r.i = k WHERE k IN (SELECT i FROM range(5)) "
    "GROUP BY k ORDER BY k DESC NULLS FIRST LIMIT 5 OFFSET 0";

}  // namespace

TEST_CASE("a decoded plan gives the rows of the original") {
  std::string bytes;
  testing::Session session(1, [&](Registry& registry) { add_round_trip(registry, bytes); });
  CHECK(session.run(query).lines() == std::vector<std::string>{"2 1 0.5 true", "1 1 0.5 NULL"});

  const Registry& registry = session.control().registry();
  CHECK(encode_plan(decode_plan(bytes, registry)) == bytes);
  for (std::size_t size = 0; size < bytes.size(); size += 37) {
    CHECK_THROWS_AS(decode_plan(std::string_view(bytes).substr(0, size), registry), Error);
  }
  bytes[0] = 2;
  CHECK_THROWS_WITH(decode_plan(bytes, registry), "a plan has format 2, where this CoDIMS has 1");
}

}  // namespace codims
