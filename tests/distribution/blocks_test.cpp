#include "tests/distribution/runs.hpp"

namespace codims::testing {

TEST_CASE("a task that is tied to a block is cut and goes on" * doctest::test_suite("slow")) {
  const LocalNodes nodes(2);
  const Scratch files;
  const ProfiledRun run(
      {{"query",
        "SELECT count(*) AS n, sum(k) AS s FROM (SELECT i + found AS k FROM ("
        "SELECT CASE WHEN isosurface(block, 3.5) IS NULL THEN 0 ELSE 1 END AS found "
        "FROM blocks('" +
            upload_corners(nodes, files) +
            "')) b LEFT JOIN range(5000000) ON true LIMIT 9000000) t"}});
  CHECK(run.out == "n,s\n5000000,12500002500000\n");
  CHECK(run.total("tasks") > 1);
}

}  // namespace codims::testing
