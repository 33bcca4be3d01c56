#pragma once

#include <codims/registry.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/control.hpp"
#include "tests/support/test_files.hpp"

namespace codims::testing {

struct Result {
  Schema schema;
  Batch batch;

  std::size_t size() const { return batch.rows; }
  const Column& column(std::string_view name) const;
  Value at(std::size_t row, std::string_view name) const { return column(name).get(row); }

  // One line for each row, with blanks between the values. Empty text is "(empty)".
  std::vector<std::string> lines() const;
};

// Runs query text with every built-in program. Link the test with codims_test_session.
class Session final : private Client {
 public:
  // Without a `home`, it has a new, empty catalog.
  explicit Session(std::size_t threads = 2, const std::function<void(Registry&)>& extend = {},
                   const std::optional<std::string>& home = {}, const std::string& grid = {});

  // The rows of the last query in the text.
  Result run(std::string_view text);

  // The one value of a query.
  Value value(std::string_view text);

  // What a user would see. Fails the test if the text runs.
  std::string error(std::string_view text);

  // Of the last EXPLAIN.
  const std::string& plan() const { return plan_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::vector<std::string>& notes() const { return notes_; }

  void set(std::string_view parameter, Value value);
  Control& control() { return control_; }

 private:
  std::unique_ptr<Writer> open_result(const Schema& schema, Runtime& runtime) override;
  void show_plan(const std::string& text) override { plan_ = text; }
  void show_note(const std::string& line) override { notes_.push_back(line); }
  void warn(const std::string& message) override { warnings_.push_back(message); }

  Scratch own_home_;
  Control control_;
  Result result_;
  std::string plan_;
  std::vector<std::string> warnings_;
  std::vector<std::string> notes_;
};

}  // namespace codims::testing
