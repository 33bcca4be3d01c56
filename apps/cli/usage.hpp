#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The man page and the shell's completion, from what the command line accepts.
namespace codims::cli {

struct Usage {
  struct Argument {
    std::vector<std::string> spellings;  // "-o" and "--output"; none for an argument by position
    std::string value;                   // its placeholder; empty for a flag that takes none
    std::string help;
    bool required = false;

    bool operator==(const Argument&) const = default;
  };

  std::string command;  // "codims grid up"
  std::string summary;
  std::vector<Argument> arguments = {};
  std::vector<std::string> subcommands = {};
};

// Both take the program itself first.
std::string man_page(std::span<const Usage> usages, std::string_view version);
std::string bash_completion(std::span<const Usage> usages);

}  // namespace codims::cli
