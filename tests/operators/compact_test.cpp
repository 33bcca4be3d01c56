#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>

#include "tests/support/session.hpp"

namespace codims {
namespace {

// Counts how many of its kind were ever alive together.
struct Parcel final : Object {
  static inline std::atomic<int> alive = 0;
  static inline std::atomic<int> most_alive = 0;

  Parcel() { most_alive = std::max<int>(most_alive, ++alive); }
  ~Parcel() override { --alive; }
  std::string type_name() const override { return "PARCEL"; }
};

// Gives each batch of text a storage of its own, as functions of text do.
void add_parcelled(Registry& registry) {
  ScalarProgram program{{.name = "parcelled", .arguments = {{"text", Type::text}}}, Type::text};
  program.create = [](const Expr&, Runtime&) -> Kernel {
    return [](const Batch& in) {
      Column column = in[0];
      column.retain(std::make_shared<Parcel>());
      return column;
    };
  };
  registry.add(std::move(program));
}

}  // namespace

TEST_CASE("rows that are kept do not keep alive the storage of those that are dropped") {
  testing::Session session(1, add_parcelled);
  CHECK(session
            .run("SELECT parcelled(iif(i % 2 = 0, 'a', NULL)) AS s FROM range(2000000) "
                 "ORDER BY s NULLS LAST LIMIT 1")
            .lines() == std::vector<std::string>{"a"});
  CHECK(session.value("WITH RECURSIVE c (n, s) AS (SELECT 1, 'a' UNION ALL SELECT n + 1, "
                      "max(s, parcelled('b' || n)) FROM c WHERE n < 500) SELECT max(s) FROM c") ==
        Value("b99"));
  CHECK(Parcel::most_alive < 200);
}

}  // namespace codims
