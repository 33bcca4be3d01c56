#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "apps/cli/completion.hpp"

namespace codims::cli {

// Reads lines from the terminal, with editing, completion, and a history that is kept in the file
// "history" of $CODIMS_HOME.
class LineEditor {
 public:
  enum class Outcome { line, interrupted, end };

  // Gets the line up to the cursor.
  using Completer = std::function<Completions(std::string_view line)>;

  explicit LineEditor(Completer completer);
  ~LineEditor();

  // The line has its newline.
  Outcome read(const std::string& prompt, std::string& line);

  // Returns false if the entry will last only until the program ends.
  bool remember(const std::string& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace codims::cli
