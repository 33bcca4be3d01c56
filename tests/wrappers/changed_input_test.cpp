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

TEST_CASE("no query mixes the snapshots of a volume with those of a file that replaces it") {
  const auto series_of = [](char value) {
    return "NRRD0004\ntype: uint8\ndimension: 4\nsizes: 8 8 8 50\nkinds: space space space time\n"
           "encoding: raw\n\n" +
           std::string(8UL * 8 * 8 * 50, value);
  };
  MeddledInput input(false);
  input.path = input.scratch.write("a.nrrd", series_of(1));
  pending_change = [&] { fs::rename(input.scratch.write("new.nrrd", series_of(2)), input.path); };
  check_mentions(input.session.error(input.query()), input.path + ": the file changed");
  input.session.run(input.query());
  CHECK(read_file(input.output) == "total\n51200.0\n");
}

TEST_CASE("no array is read from a file of the same size that has replaced a VTK file") {
  const auto image_at = [](int place) {
    return fmt::format(
        "<VTKFile type='ImageData'><ImageData WholeExtent='0 1 0 0 0 0' Origin='{0} 0 0' "
        "Spacing='1 1 1'><Piece Extent='0 1 0 0 0 0'><PointData><DataArray type='Int8' Name='v' "
        "format='ascii'>{0} {0}</DataArray></PointData></Piece></ImageData></VTKFile>",
        place);
  };
  const Scratch scratch;
  const std::string path = scratch.write("a.vti", image_at(1));
  const auto image = open_vtk_xml(path);
  fs::rename(scratch.write("new.vti", image_at(2)), path);
  CHECK_THROWS_WITH(image->read(image->fields().at(0), 0),
                    doctest::Contains("a.vti: the file changed"));
}

}  // namespace codims::testing
