#include "engine/jobs/packet.hpp"

#include <doctest/doctest.h>

#include <codims/registry.hpp>
#include <random>

namespace codims::testing {
namespace {

Batch random_batch(std::mt19937& random) {
  const Schema schema{{"b", Type::boolean},
                      {"i", Type::integer},
                      {"r", Type::real},
                      {"t", Type::text},
                      {"v", Type::vec3}};
  std::vector<std::vector<Value>> rows(random() % 20 + 1);
  for (std::vector<Value>& row : rows) {
    const auto n = static_cast<std::int64_t>(random());
    const auto x = static_cast<double>(n);
    row = {n % 2 == 0, -n, x / 7, std::string(n % 9, 'x'), Vec3{x, -x, 0.1}};
    for (Value& value : row) {
      if (random() % 4 == 0) value = {};
    }
  }
  return batch_of(schema, rows);
}

}  // namespace

TEST_CASE("a packet keeps every value, and a damaged one is refused or read safely") {
  std::mt19937 random(5);
  const Registry registry;
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<Batch> batches{random_batch(random), random_batch(random)};
    std::string bytes = jobs::encode_packet(batches);
    const std::vector<Batch> decoded = jobs::decode_packet(bytes, registry);
    REQUIRE(decoded.size() == 2);
    for (std::size_t i = 0; i < 2; ++i) {
      REQUIRE(decoded[i].rows == batches[i].rows);
      for (std::size_t cell = 0; cell < batches[i].rows * 5; ++cell) {
        CHECK(decoded[i][cell % 5].get(cell / 5) == batches[i][cell % 5].get(cell / 5));
      }
    }
    CHECK_THROWS_AS(jobs::decode_packet(bytes.substr(0, random() % bytes.size()), registry), Error);
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      jobs::decode_packet(bytes, registry);
    } catch (const Error& error) {
      CHECK(error.kind() == ErrorKind::data);
    }
  }
}

}  // namespace codims::testing
