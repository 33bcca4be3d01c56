// Stand-ins for ssh and Slurm claim another machine, and keep the script instead of running it.
#include <doctest/doctest.h>

#include "tests/launch/test_grid.hpp"

namespace codims::testing {
namespace {

struct ElsewhereGrid {
  ElsewhereGrid() {
    const std::string keep = "cat >script; exit 1";
    write_script(programs, "ssh",
                 "case $* in *' -G '*) echo hostname 198.51.100.7; exit;; esac\n" + keep);
    write_script(programs, "sinfo", "echo 127.0.0.1; echo 198.51.100.7");
    write_script(programs, "sbatch", keep);
  }

  std::string script_for(const std::vector<std::string>& arguments) const {
    CHECK(grid.run(arguments).status == 1);
    return read_file(grid.scratch.path("script"));
  }

  Scratch programs;
  TestGrid grid{{{"PATH", programs.path() + ":" + std::getenv("PATH")}}};
};

TEST_CASE_FIXTURE(ElsewhereGrid, "nodes on other machines are told to listen beyond loopback") {
  const std::string everywhere = "'--listen' '0.0.0.0'";
  const std::string over_ssh = script_for({"up", "--ssh", "alias"});
  CHECK(mentions(over_ssh, everywhere));
  CHECK(mentions(over_ssh, "'--advertise' '198.51.100.7'"));
  CHECK(mentions(script_for({"up", "--slurm", "1"}), everywhere));

  const std::string chosen = script_for({"up", "--ssh", "alias", "--listen", "198.51.100.8"});
  CHECK(mentions(chosen, "'--listen' '198.51.100.8'"));
  CHECK(!mentions(chosen, "--advertise"));
}

}  // namespace
}  // namespace codims::testing
