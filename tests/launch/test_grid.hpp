#pragma once

#include "engine/grid/grid_file.hpp"
#include "tests/support/process.hpp"
#include "tests/support/text.hpp"

namespace codims::testing {

// A name that goes wrong wherever it is not treated as text.
inline constexpr const char* awkward_name = "l'été \"2\" $HOME `id` \\n %j;*";

struct ShownNode {
  std::string name;
  std::string address;
  pid_t pid = 0;  // 0 for null
  std::string state;
};

// A user with a grid file, who runs the real program. The grid is stopped at the end.
class TestGrid {
 public:
  explicit TestGrid(std::map<std::string, std::string> environment = {});
  ~TestGrid();

  // `codims grid ARGUMENTS --grid FILE`
  Launch command(std::vector<std::string> arguments) const;
  Finished run(std::vector<std::string> arguments) const;
  Finished run_as(const std::string& home, std::vector<std::string> arguments) const;

  // Fails the test unless the command succeeds.
  void must(std::vector<std::string> arguments) const;

  std::vector<ShownNode> status() const;
  std::string states() const;  // such as "up down up"
  GridFile file() const { return GridFile::read(path()); }
  std::string path() const { return scratch.path("grid.json"); }

  // Every process with this grid's scratch folder on its command line.
  std::vector<pid_t> processes() const;

  Scratch scratch;

 private:
  std::map<std::string, std::string> environment_;
};

// Returns the path of a new program for /bin/sh.
std::string write_script(const Scratch& scratch, const std::string& name, const std::string& lines);

bool is_alive(pid_t pid);

// Returns once the process has ended.
void kill_node(const ShownNode& node);
void freeze_node(const ShownNode& node);

}  // namespace codims::testing
