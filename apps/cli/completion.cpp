#include "apps/cli/completion.hpp"

#include <algorithm>
#include <codims/text.hpp>
#include <filesystem>

#include "apps/cli/reference.hpp"
#include "apps/cli/table_writer.hpp"
#include "apps/cli/typed_text.hpp"
#include "parser/parser.hpp"

namespace codims::cli {
namespace {

bool is_word_byte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
}

Completions complete_path(std::string_view typed) {
  const std::size_t name_begin = typed.rfind('/') + 1;
  const std::string folder = without_doubled_quotes(typed.substr(0, name_begin));
  const std::string start = without_doubled_quotes(typed.substr(name_begin));
  Completions found{typed.size() - name_begin};
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder + ".", unreadable)) {
    const std::string name = entry.path().filename();
    const bool hidden = start.empty() && name.starts_with('.');
    if (hidden || !name.starts_with(start) || printable(name) != name) continue;
    std::string choice = quote_text(name).substr(1);
    if (entry.is_directory(unreadable)) choice.back() = '/';
    found.choices.push_back(choice);
  }
  return found;
}

std::vector<std::string> known_words(const Registry& registry, const Scope& scope,
                                     bool in_capitals) {
  std::vector<std::string> words =
      scope.stored_names ? scope.stored_names() : std::vector<std::string>();
  for (const auto& view : scope.views) words.push_back(view.first);
  for (const std::string_view keyword : keywords()) {
    words.push_back(in_capitals ? std::string(keyword) : lower_case(keyword));
  }
  for (const Topic& topic : topics_of(registry)) {
    words.push_back(topic.name);
    words.insert(words.end(), topic.options.begin(), topic.options.end());
  }
  return words;
}

Completions complete_word(std::string_view word, std::span<const std::string> words) {
  Completions found{word.size()};
  for (const std::string& known : words) {
    if (same_name(known.substr(0, word.size()), word) && printable(known) == known) {
      found.choices.push_back(known);
    }
  }
  return found;
}

}  // namespace

Completions complete(std::string_view text, const Registry& registry, const Scope& scope,
                     std::span<const std::string> commands) {
  const std::string_view word(std::find_if_not(text.rbegin(), text.rend(), is_word_byte).base(),
                              text.end());
  Completions found;
  if (const auto open = unclosed_from(text)) {
    if (text[*open] == '\'') found = complete_path(text.substr(*open + 1));
  } else if (text.starts_with('.') && word.size() + 1 == text.size()) {
    found = complete_word(text, commands);
  } else if (!word.empty()) {
    found = complete_word(word, known_words(registry, scope, word != lower_case(word)));
  }
  std::sort(found.choices.begin(), found.choices.end());
  found.choices.erase(std::unique(found.choices.begin(), found.choices.end()), found.choices.end());
  return found;
}

}  // namespace codims::cli
