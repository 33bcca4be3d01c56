#include <fmt/core.h>

#include <bit>

#include "tests/importer/support.hpp"

namespace codims::testing {
namespace {

enum class Written : std::uint8_t { text, little_endian, big_endian, fortran };

// A file of EnSight, written record by record.
class EnsightFile {
 public:
  explicit EnsightFile(Written form) : form_(form) {}

  EnsightFile& line(std::string_view text) {
    return record(form_ == Written::text ? fmt::format("{}\n", text) : fmt::format("{:80}", text));
  }

  template <class T>
  EnsightFile& numbers(std::initializer_list<T> values) {
    std::string all;
    for (const T value : values) {
      if (form_ != Written::text) {
        all += word(std::bit_cast<std::uint32_t>(value));
      } else if constexpr (std::is_integral_v<T>) {
        all += fmt::format("{:10}\n", value);
      } else {
        all += fmt::format("{:12.5e}\n", value);
      }
    }
    return record(all);
  }

  EnsightFile& corners(std::initializer_list<int> nodes) {
    if (form_ != Written::text) return numbers(nodes);
    std::string all;
    for (const int node : nodes) all += fmt::format("{:10}", node);
    return line(all);
  }

  EnsightFile& header() {
    if (form_ != Written::text) line(form_ == Written::fortran ? "Fortran Binary" : "C Binary");
    return line("one").line("2").line("node id off").line("element id off");
  }

  std::string bytes;
  std::vector<std::size_t> record_starts;

 private:
  std::string word(std::uint32_t bits) const {
    return bytes_of_values<std::uint32_t>(
        {form_ == Written::big_endian ? __builtin_bswap32(bits) : bits});
  }

  EnsightFile& record(const std::string& content) {
    const std::string length = form_ == Written::fortran ? word(content.size()) : "";
    record_starts.push_back(bytes.size());
    bytes += length + content + length;
    return *this;
  }

  Written form_;
};

std::string write_ensight_case(const Scratch& scratch, std::string_view type,
                               std::string_view variables) {
  return scratch.write(
      "a.case",
      fmt::format("FORMAT\ntype: {}\nGEOMETRY\nmodel: a.geo\nVARIABLE\n{}\n", type, variables));
}

// Cuts the file before each of its last records, and within the last one.
void check_cuts_refused(const Scratch& scratch, const char* name, const EnsightFile& file,
                        std::size_t records) {
  std::vector<std::size_t> sizes(file.record_starts.end() - static_cast<int>(records),
                                 file.record_starts.end());
  sizes.push_back(file.bytes.size() - 4);
  for (const std::size_t size : sizes) {
    INFO(name, " at ", size);
    scratch.write(name, file.bytes.substr(0, size));
    check_mentions(refusal_of(scratch.path("a.case")), fmt::format("{} is truncated", name));
  }
  scratch.write(name, file.bytes);
}

}  // namespace

TEST_CASE("an EnSight Gold file that ends within a section is refused, in every encoding") {
  for (const Written form :
       {Written::text, Written::little_endian, Written::big_endian, Written::fortran}) {
    const Scratch scratch;
    EnsightFile geometry(form);
    geometry.header().line("part").numbers({1}).line("block").line("coordinates").numbers({4});
    geometry.numbers({0.F, 1.F, 0.F, 0.F})
        .numbers({0.F, 0.F, 1.F, 0.F})
        .numbers({0.F, 0.F, 0.F, 1.F});
    geometry.line("tetra4").numbers({1}).corners({1, 2, 3, 4});
    EnsightFile values(form);
    values.line("p").line("part").numbers({1}).line("coordinates").numbers({1.F, 2.F, 3.F, 4.F});
    scratch.write("a.geo", geometry.bytes);
    scratch.write("p", values.bytes);
    const std::string path = write_ensight_case(scratch, "ensight gold", "scalar per node: p p");
    CHECK(values_named(*open_dataset_files(path), "p", 1) == Numbers{1, 2, 3, 4});
    check_cuts_refused(scratch, "a.geo", geometry, 2);
    check_cuts_refused(scratch, "p", values, 2);
    scratch.write("a.geo", geometry.bytes.substr(0, geometry.record_starts.end()[-4]));
    check_mentions(refusal_of(path), "a.geo is truncated");
  }
}

TEST_CASE("EnSight's blocks and polyhedra are followed to their ends") {
  const Scratch scratch;
  EnsightFile geometry(Written::text);
  geometry.header().line("part").numbers({1}).line("box").line("block rectilinear");
  geometry.corners({2, 2, 2}).numbers({1.F, 2.F, 3.F, 4.F, 5.F, 6.F});
  const std::size_t one_part = geometry.bytes.size();
  scratch.write("a.geo", geometry.bytes);
  const std::string path = write_ensight_case(scratch, "ensight gold", "");
  CHECK(open_dataset_files(path)->geometry(0)->point(7) == Vec3{2, 4, 6});
  check_cuts_refused(scratch, "a.geo", geometry, 3);

  geometry.line("part").numbers({2}).line("tip").line("coordinates").numbers({4});
  geometry.numbers({0.F, 1.F, 0.F, 0.F, 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, 0.F, 1.F});
  geometry.line("nfaced").numbers({1}).numbers({4}).numbers({3, 3, 3, 3});
  geometry.corners({1, 3, 2}).corners({1, 2, 4}).corners({2, 3, 4}).corners({3, 1, 4});
  scratch.write("a.geo", geometry.bytes);
  scratch.write("p", "p\npart\n1\nblock\n7\npart\n2\nnfaced\n8\n");
  write_ensight_case(scratch, "ensight gold", "scalar per element: p p");
  CHECK(values_named(*open_dataset_files(path), "p", 1) == Numbers{7, 8});
  check_cuts_refused(scratch, "a.geo", geometry, 6);
  scratch.write("a.geo", geometry.bytes.substr(0, one_part));
  check_mentions(refusal_of(path), "a.geo is truncated, or lacks the part 2");
}

TEST_CASE("an EnSight 6 text may not lack a line") {
  const Scratch scratch;
  const std::string geometry =
      "a\nb\nnode id off\nelement id off\ncoordinates\n       3\n"
      " 0.00000e+00 0.00000e+00 0.00000e+00\n 1.00000e+00 0.00000e+00 0.00000e+00\n"
      " 0.00000e+00-1.00000e+00 0.00000e+00\npart 1\nwater\ntria3\n       1\n       1       2      "
      " 3\n";
  const std::string values =
      "v\n 1.00000e+00-2.00000e+00 3.00000e+00 4.00000e+00 5.00000e+00 6.00000e+00\n"
      " 7.00000e+00 8.00000e+00-9.00000e+00\n";
  scratch.write("a.geo", geometry);
  scratch.write("v", values);
  const std::string path = write_ensight_case(scratch, "ensight", "vector per node: v v");
  CHECK(values_named(*open_dataset_files(path), "v", 3) == Numbers{1, -2, 3, 4, 5, 6, 7, 8, -9});
  scratch.write("v", values.substr(0, values.find(" 7.0")));
  check_mentions(refusal_of(path), "v is truncated");
  scratch.write("a.geo", geometry.substr(0, geometry.find("tria3")));
  check_mentions(refusal_of(path), "a.geo is truncated");
}

}  // namespace codims::testing
