#pragma once

#include <codims/registry.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Help on everything that a query can name, from the registry.
namespace codims::cli {

// The programs of one kind that share a name and a summary.
struct Topic {
  std::string_view section;
  std::string name;
  std::string summary;
  std::vector<std::string> forms;  // how it is called
  std::vector<std::string> options = {};
};

// By section and then by name. Operators are left to the page on the language.
std::vector<Topic> topics_of(const Registry& registry);

// Throws an error with a near name if nothing has this one.
std::string help_on(std::string_view name, const Registry& registry);

std::string names_by_section(const Registry& registry);

// In Markdown.
std::string reference_page(const Registry& registry);

// Words in lines that fit a small terminal.
std::string wrapped(std::span<const std::string> words, std::string_view between);

}  // namespace codims::cli
