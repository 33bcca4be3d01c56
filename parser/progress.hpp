#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "parser/tokens.hpp"

namespace codims::parser {

// What the grammar would have taken at some token.
struct Expectation {
  enum class Kind : std::uint8_t {
    token,        // a keyword or symbol, which a message lists
    quiet_token,  // one that could go on almost anywhere, and serves only to spot a misspelling
    phrase,       // such as "an expression"
  };

  std::string_view text;
  Kind kind = Kind::token;
};

// The state of one parse. A syntax error is reported at the furthest token that any rule tried.
class Progress {
 public:
  Progress(std::string_view text, Cursor first)
      : script_(std::make_shared<const std::string>(text)), first_(first), furthest_(first) {}

  std::string_view text(SourceRange range) const {
    return std::string_view(*script_).substr(range.begin, range.end - range.begin);
  }

  const std::shared_ptr<const std::string>& script() const { return script_; }

  void expected(Cursor at, Expectation what);

  // For a rule that failed at its first token: one phrase stands for all that it tried there.
  std::size_t mark(Cursor at) const { return at == furthest_ ? expected_.size() : 0; }
  void summarize(Cursor at, std::size_t mark, std::string_view phrase);

  void enter(Cursor at);  // throws past the limit of nesting
  void leave() { --depth_; }

  Error syntax_error() const;

 private:
  std::string hint() const;

  std::shared_ptr<const std::string> script_;
  Cursor first_;
  Cursor furthest_;
  std::vector<Expectation> expected_;
  std::vector<Expectation> expected_before_;  // at the token before the furthest
  std::size_t depth_ = 0;
};

}  // namespace codims::parser
