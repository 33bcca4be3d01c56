#include "tests/support/session.hpp"

#include <doctest/doctest.h>

#include <utility>

#include "apps/standard/standard_registry.hpp"

namespace codims::testing {
namespace {

class Keeper final : public Writer {
 public:
  explicit Keeper(Result& result) : result_(result) {}

  std::function<void()> prepare(const Batch& rows) override {
    return [this, rows] { parts_.push_back(rows); };
  }
  void finish() override { result_.batch = Batch::concatenate(types_of(result_.schema), parts_); }

 private:
  Result& result_;
  std::vector<Batch> parts_;
};

Registry registry_with(const std::function<void(Registry&)>& extend) {
  Registry registry = standard_registry();
  if (extend) extend(registry);
  return registry;
}

}  // namespace

const Column& Result::column(std::string_view name) const {
  const std::optional<std::size_t> position = find_field(schema, name);
  if (!position) throw std::runtime_error("the result has no column " + std::string(name));
  return batch[*position];
}

std::vector<std::string> Result::lines() const {
  std::vector<std::string> lines(batch.rows);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    for (const Column& column : batch.columns) {
      const std::string text = column.get(row).to_string();
      lines[row] += (lines[row].empty() ? "" : " ") + (text.empty() ? "(empty)" : text);
    }
  }
  return lines;
}

Session::Session(std::size_t threads, const std::function<void(Registry&)>& extend,
                 const std::optional<std::string>& home, const std::string& grid)
    : control_(registry_with(extend), *this,
               {.threads = threads, .home = home.value_or(own_home_.path()), .grid = grid}) {}

Result Session::run(std::string_view text) {
  result_ = {};
  control_.run(text);
  return std::exchange(result_, {});
}

Value Session::value(std::string_view text) {
  const Result result = run(text);
  REQUIRE(result.size() == 1);
  REQUIRE(result.schema.size() == 1);
  return result.batch[0].get(0);
}

std::string Session::error(std::string_view text) {
  try {
    run(text);
  } catch (const Error& error) {
    return format_error(error, text);
  }
  FAIL_CHECK("no error from: " << std::string(text));
  return {};
}

void Session::set(std::string_view parameter, Value value) {
  control_.scope().parameters.set(parameter, std::move(value));
}

std::unique_ptr<Writer> Session::open_result(const Schema& schema, Runtime& /*runtime*/) {
  result_.schema = schema;
  return std::make_unique<Keeper>(result_);
}

}  // namespace codims::testing
