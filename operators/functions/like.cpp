#include <codims/text.hpp>
#include <vector>

#include "operators/functions/characters.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

class LikePattern {
 public:
  LikePattern(Text pattern, std::optional<Text> escape) {
    if (escape && (escape->empty() || character_end(*escape, 0) != escape->size())) {
      throw Error(ErrorKind::query,
                  "the ESCAPE of LIKE must be one character, not " + quote_text(*escape));
    }
    while (!pattern.empty()) {
      const bool escaped = escape && pattern.starts_with(*escape);
      if (escaped) pattern.remove_prefix(escape->size());
      if (pattern.empty()) {
        tokens_.push_back(nothing);
        break;
      }
      const char next = pattern.front();
      const int literal = code_of(next);
      tokens_.push_back(escaped       ? literal
                        : next == '%' ? any_run
                        : next == '_' ? any_one
                                      : literal);
      pattern.remove_prefix(1);
    }
  }

  // Only the latest % ever takes more text, so the time is at most that of text times pattern.
  bool matches(Text text) const {
    std::size_t token = 0;
    std::size_t after_run = 0;  // the token that follows the latest %, or 0 before the first
    std::size_t run_end = 0;
    for (std::size_t position = 0; position < text.size();) {
      const int wanted = token < tokens_.size() ? tokens_[token] : nothing;
      ++token;
      if (wanted == code_of(text[position])) {
        ++position;
      } else if (wanted == any_one) {
        position = character_end(text, position);
      } else if (wanted == any_run) {
        if (token == tokens_.size()) return true;
        after_run = token;
        position = run_end = next_start(text, position, tokens_[token]);
      } else if (after_run > 0) {
        token = after_run;
        position = run_end = next_start(text, character_end(text, run_end), tokens_[token]);
      } else {
        return false;
      }
    }
    while (token < tokens_.size() && tokens_[token] == any_run) ++token;
    return token == tokens_.size();
  }

 private:
  // Other tokens are bytes, in lower case.
  static constexpr int any_run = -1;
  static constexpr int any_one = -2;
  static constexpr int nothing = -3;

  static int code_of(char c) { return static_cast<unsigned char>(to_lower(c)); }

  static std::size_t next_start(Text text, std::size_t position, int token) {
    while (token >= 0 && position < text.size() && code_of(text[position]) != token) ++position;
    return position;
  }

  std::vector<int> tokens_;
};

// The pattern is nearly always the same from row to row, so it is compiled only when it changes.
Column like(const Batch& in) {
  std::optional<LikePattern> compiled;
  Text compiled_from;
  std::optional<Text> compiled_escape;
  const auto matches = [&](Text text, Text pattern, std::optional<Text> escape) {
    const bool same_view =
        pattern.data() == compiled_from.data() && pattern.size() == compiled_from.size();
    if (!compiled || !(same_view || pattern == compiled_from) || escape != compiled_escape) {
      compiled.emplace(pattern, escape);
      compiled_from = pattern;
      compiled_escape = escape;
    }
    return compiled->matches(text);
  };
  if (in.columns.size() == 2) {
    return map_rows(in, [&](Text text, Text pattern) { return matches(text, pattern, {}); });
  }
  return map_rows(
      in, [&](Text text, Text pattern, Text escape) { return matches(text, pattern, escape); });
}

}  // namespace

void add_like(Registry& registry) {
  const Signature signature{{"like"},
                            {"text", "pattern", "escape"},
                            "Whether the text fits a pattern in which % is any characters and _ is "
                            "one. Ignores the case of A to Z.",
                            15};
  declare(registry, signature, {Type::text, Type::text}, Type::boolean, like);
  declare(registry, signature, {Type::text, Type::text, Type::text}, Type::boolean, like);
}

}  // namespace codims::functions
