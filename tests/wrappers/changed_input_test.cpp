#include <fmt/core.h>

#include <codims/text.hpp>
#include <filesystem>
#include <fstream>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"

namespace codims::testing {
namespace {

namespace fs = std::filesystem;

std::function<void()> pending_change;

// Passes its values on, and changes the input once the query is well under way.
void meddle(std::span<const double> in, std::span<double> out) {
  if (pending_change) std::exchange(pending_change, {})();
  std::copy(in.begin(), in.end(), out.begin());
}

constexpr std::size_t meddled_rows = 1 << 20;

struct MeddledInput {
  explicit MeddledInput(bool is_table) {
    std::string bytes = is_table ? "value\n" : "";
    for (std::size_t i = 0; i < meddled_rows; ++i) bytes += is_table ? "1\n" : "\1";
    path = scratch.write(is_table ? "a.csv" : "a_256x256x16_uint8.raw", bytes);
  }

  std::string query() const {
    return fmt::format("COPY (SELECT sum(meddle(value)) AS total FROM {}) TO {}", quote_text(path),
                       quote_text(output));
  }

  Scratch scratch;
  std::string path;
  std::string output = scratch.path("out.csv");
  Session session{1, [](Registry& registry) { registry.add_scalar("meddle", meddle); }};
};

}  // namespace

TEST_CASE("an input that is cut or overwritten during a query fails it by name") {
  for (const bool is_table : {false, true}) {
    // The last of these cuts leaves every page of the file in place.
    for (const std::size_t lost : {std::size_t{0}, meddled_rows - 9, std::size_t{2}}) {
      MeddledInput input(is_table);
      pending_change = [&] {
        const fs::file_time_type written = fs::last_write_time(input.path);
        fs::resize_file(input.path, fs::file_size(input.path) - lost);
        fs::last_write_time(input.path, written + std::chrono::seconds(2));
      };
      check_mentions(input.session.error(input.query()), input.path + ": the file changed");
      CHECK(!fs::exists(input.output));
      CHECK(input.session.value("SELECT 1 + 1").integer() == 2);
    }
  }
}

TEST_CASE("an input may grow during a query, or be replaced by renaming") {
  for (const bool grows : {false, true}) {
    MeddledInput input(true);
    pending_change = [&] {
      if (grows) {
        std::ofstream(input.path, std::ios::app) << "5\n";
      } else {
        fs::rename(input.scratch.write("new.csv", "value\n5\n"), input.path);
      }
    };
    input.session.run(input.query());
    CHECK(read_file(input.output) == fmt::format("total\n{}.0\n", meddled_rows));
  }
}

}  // namespace codims::testing
