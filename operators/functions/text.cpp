#include <algorithm>
#include <codims/memory.hpp>
#include <codims/text.hpp>

#include "operators/functions/characters.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

// Positions and counts are held to this, so that sums of them cannot overflow.
constexpr Integer far = Integer{1} << 60;

constexpr std::size_t long_text = std::size_t{1} << 22;

Integer length(Text text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return !continues_character(c); });
}

Text skip(Text text, Integer characters) {
  std::size_t position = 0;
  for (; characters > 0 && position < text.size(); --characters) {
    position = character_end(text, position);
  }
  return text.substr(position);
}

Text substring(Text text, Integer start, Integer count) {
  start = std::clamp(start, -far, far);
  count = std::clamp(count, -2 * far, 2 * far);
  const Integer anchor = start < 0 ? length(text) + start : start - 1;
  const Integer begin = std::max<Integer>(std::min(anchor, anchor + count), 0);
  const Text rest = skip(text, begin);
  return rest.substr(0, rest.size() - skip(rest, std::max(anchor, anchor + count) - begin).size());
}

Text trim_left(Text text, Text characters) {
  while (!text.empty()) {
    const std::size_t end = character_end(text, 0);
    if (characters.find(text.substr(0, end)) == Text::npos) break;
    text.remove_prefix(end);
  }
  return text;
}

Text trim_right(Text text, Text characters) {
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && continues_character(text[last])) --last;
    if (characters.find(text.substr(last)) == Text::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

Text trim_both(Text text, Text characters) {
  return trim_left(trim_right(text, characters), characters);
}

std::string replace(Text text, Text from, Text to) {
  std::string result;
  for (std::size_t found = 0; !from.empty() && (found = text.find(from)) != Text::npos;) {
    // The result may be as long as the text times the replacement.
    if (result.size() + to.size() > std::max(result.capacity(), long_text))
      check_memory(2 * result.size());
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  result.append(text);
  return result;
}

std::string upper_case(Text text) {
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), to_upper);
  return result;
}

template <auto Trim>
void add_trim(Registry& registry, const char* name, const char* summary) {
  add_rowwise(
      registry, {{name}, {"text", "characters"}, summary, 8},
      [](Text text) { return Trim(text, " "); },
      [](Text text, Text characters) { return Trim(text, characters); });
}

void add_concatenation(Registry& registry) {
  ScalarProgram program;
  program.result = Type::text;
  program.bind = [](Binding& call) -> Type {
    for (Expr& argument : call.arguments()) {
      argument = call.planner().convert(std::move(argument), Type::text);
    }
    return Type::text;
  };
  program.create = [](const Expr&, Runtime&) -> Kernel {
    return [](const Batch& in) {
      return map_rows(in, [](Text a, Text b) {
        std::string joined;
        joined.reserve(a.size() + b.size());
        joined.append(a).append(b);
        return joined;
      });
    };
  };
  declare(registry, {{"||"}, {"a", "b"}, "The text of a followed by that of b.", 20},
          {Type::any, Type::any}, std::move(program));
}

}  // namespace

void add_text(Registry& registry) {
  add_concatenation(registry);
  add_rowwise(registry, {{"length"}, {"text"}, "The number of characters.", 5},
              [](Text text) { return length(text); });
  add_rowwise(registry, {{"lower"}, {"text"}, "The text with A to Z in lower case.", 20},
              [](Text text) { return lower_case(text); });
  add_rowwise(registry, {{"upper"}, {"text"}, "The text with a to z in upper case.", 20},
              [](Text text) { return upper_case(text); });
  add_rowwise(
      registry,
      {{"substr", "substring"},
       {"text", "start", "count"},
       "The characters from start, where 1 is the first and -1 the last.",
       10},
      [](Text text, Integer start) { return substring(text, start, 2 * far); },
      [](Text text, Integer start, Integer count) { return substring(text, start, count); });
  add_trim<trim_both>(registry, "trim", "Removes spaces, or the given characters, from both ends.");
  add_trim<trim_left>(registry, "ltrim",
                      "Removes spaces, or the given characters, from the start.");
  add_trim<trim_right>(registry, "rtrim", "Removes spaces, or the given characters, from the end.");
  add_rowwise(registry,
              {{"starts_with"}, {"text", "part"}, "Whether the text starts with the part.", 4},
              [](Text text, Text part) { return text.starts_with(part); });
  add_rowwise(registry,
              {{"ends_with"}, {"text", "part"}, "Whether the text ends with the part.", 4},
              [](Text text, Text part) { return text.ends_with(part); });
  add_rowwise(registry, {{"replace"}, {"text", "old", "new"}, "Replaces each old with new.", 30},
              [](Text text, Text from, Text to) { return replace(text, from, to); });
  add_rowwise(registry,
              {{"instr"}, {"text", "part"}, "Where the part first occurs, from 1; 0 if never.", 10},
              [](Text text, Text part) -> Integer {
                const std::size_t found = text.find(part);
                return found == Text::npos ? 0 : length(text.substr(0, found)) + 1;
              });
}

}  // namespace codims::functions
