#pragma once

#include <codims/value.hpp>
#include <functional>
#include <string>
#include <vector>

namespace codims::cli {

struct Flag {
  // "--seeds" or "-f,--file", or "FLOW" for an argument by position. What the user gives is known
  // by the last name, in lower case and without its leading dashes.
  std::string spelling;
  Type type;  // a BOOLEAN flag takes no value
  std::string help;
  bool required = false;
};

// A command with a `query` only writes query text. It also takes the flags that all queries do,
// such as -o, which is `given["output"]`. One with an `action` takes only its own flags, and
// returns the exit status. One with neither is a group: "grid", listed before "grid up".
struct Command {
  std::string name;
  std::string summary;
  std::vector<Flag> flags;
  std::function<std::string(const Options& given)> query;
  bool needs_output = false;
  bool typed_by_user = false;  // so that errors may point into the text
  std::function<int(const Options& given)> action = {};
};

std::string key_of(const Flag& flag);

// These throw a usage error that names the flag.
Value typed_value(const Flag& flag, const std::string& text);
std::size_t parse_size(std::string_view flag, const std::string& text);  // such as 500M or 4G
std::size_t thread_count(std::int64_t threads);
[[noreturn]] void refuse_value(std::string_view flag, std::string_view wanted,
                               std::string_view text);

// Adds those that describe a file without a header.
std::vector<Flag> with_raw_flags(std::vector<Flag> own);

// Each is in the file of its name.
Command query_command();
Command info_command();
Command functions_command();
Command node_command();
Command key_command();
std::vector<Command> grid_commands();
Command trace_command();
Command render_command();
Command isosurface_command();  // beside render_command
Command view_command();
std::vector<Command> sharing_commands();

}  // namespace codims::cli
