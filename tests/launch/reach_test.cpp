// Stand-ins for ssh and Slurm claim another machine, and keep the script instead of running it.
#include <doctest/doctest.h>

#include "engine/launch/shell.hpp"
#include "tests/launch/test_grid.hpp"

namespace codims::testing {
namespace {

struct ElsewhereGrid {
  ElsewhereGrid() {
    const std::string keep = "echo \"$*\" >words; cat >script; exit 1";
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

TEST_CASE_FIXTURE(ElsewhereGrid, "a job that takes a whole machine takes its memory too") {
  const auto words_for = [&](const std::string& options) {
    script_for({"up", "--slurm", "1", "--slurm-options=" + options});
    return read_file(grid.scratch.path("words"));
  };
  CHECK(words_for("-p long").starts_with("--exclusive --mem=0 -p long "));
  CHECK(words_for("--mem-per-cpu=1G").starts_with("--exclusive --mem-per-cpu=1G "));
  CHECK(words_for("-c 2").starts_with("-c 2 "));
}

TEST_CASE_FIXTURE(ElsewhereGrid, "a job on another cluster is looked for and cancelled there") {
  const std::string queue = shell_word(programs.path("queue"));
  const std::string only_there = R"([ "$1" = --clusters=far ] || exit 0; )";
  write_script(programs, "sbatch",
               R"(for word; do case $word in --job-name=*) echo "7|PENDING|(Priority)|${word#*=}";;
               esac; done >)" +
                   queue);
  write_script(programs, "squeue", only_there + "echo CLUSTER: far; cat " + queue);
  write_script(programs, "scancel", only_there + ": >" + queue);
  const auto refusal_for = [&](const std::string& options) {
    return grid.run({"up", "--slurm", "1", "--timeout", "1", "--slurm-options=" + options}).err;
  };
  CHECK(mentions(refusal_for("-M far"), "job 7 is PENDING"));
  CHECK(read_file(programs.path("queue")).empty());
  CHECK(mentions(refusal_for("--clusters=far,near"), "name one Slurm cluster"));
}

TEST_CASE_FIXTURE(ElsewhereGrid,
                  "a login that runs something else has not started or stopped a node") {
  write_script(programs, "ssh", "echo hostname 127.0.0.1; echo This account only copies files.");
  CHECK(mentions(grid.run({"up", "--ssh", "alias"}).err, "the login did not run /bin/sh"));
  const LaunchNotes notes{{"way", "ssh"}, {"host", "alias"}, {"folder", "node1"}};
  GridFile{.starting = {{"node1", notes}}}.write(grid.path());
  CHECK(mentions(grid.run({"down"}).err, "This account only copies files."));
}

}  // namespace
}  // namespace codims::testing
