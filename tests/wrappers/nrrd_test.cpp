#include <fmt/core.h>
#include <libdeflate.h>

#include <codims/files.hpp>
#include <numeric>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"
#include "wrappers/install.hpp"

namespace codims::testing {
namespace {

std::string gzipped(std::string_view bytes) {
  libdeflate_compressor* compressor = libdeflate_alloc_compressor(6);
  std::string out(libdeflate_gzip_compress_bound(compressor, bytes.size()), 0);
  out.resize(
      libdeflate_gzip_compress(compressor, bytes.data(), bytes.size(), out.data(), out.size()));
  libdeflate_free_compressor(compressor);
  return out;
}

// The values from `first` on, as little-endian int16.
std::string counting(std::int16_t first, std::size_t count) {
  std::vector<std::int16_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return bytes_of_values(values);
}

std::string header(std::string_view sizes, std::string_view fields) {
  return fmt::format("NRRD0005\n# a remark\ntype: short\ndimension: {}\nsizes: {}\n{}\n",
                     std::count(sizes.begin(), sizes.end(), ' ') + 1, sizes, fields);
}

constexpr const char* raw = "endian: little\nencoding: raw\n";
constexpr const char* gzip = "endian: little\nencoding: gzip\n";

Numbers values_of(const Dataset& dataset, std::size_t snapshot = 0) {
  return numbers_in(dataset.read(dataset.fields()[0], snapshot));
}

std::shared_ptr<const Dataset> volume(const Scratch& scratch, std::string_view sizes,
                                      const std::string& fields) {
  return open_nrrd(scratch.write("a.nrrd", header(sizes, raw + fields) + counting(0, 100)));
}

UniformGrid grid_of(const Dataset& dataset) {
  return std::get<UniformGrid>(dataset.geometry(0)->shape);
}

}  // namespace

TEST_CASE("NRRD values are the same however they are stored") {
  const Scratch scratch;
  const std::string all = counting(1, 4);
  scratch.write("all.raw", "a line\nxyz" + all);
  scratch.write("all.gz", gzipped("xyz" + all));
  scratch.write("one.txt", "1, 2,\n");
  scratch.write("two.txt", "3\t4");
  scratch.write("s 08.raw", counting(3, 2));
  scratch.write("s_08.raw", counting(3, 2));
  scratch.write("s_10.raw", counting(1, 2));
  const std::vector<std::array<std::string, 2>> ways = {
      {raw, all},
      {std::string(raw) + "#\n#odd\n", all},
      {"endian: big\nencoding: raw\n", std::string("\0\1\0\2\0\3\0\4", 8)},
      {"endian: big\nencoding: gzip\n", gzipped(std::string("\0\1\0\2\0\3\0\4", 8))},
      {gzip, gzipped(counting(1, 1)) + gzipped(counting(2, 3))},
      {"encoding: ascii\n", "1 2\n3 4\n"},
      {"encoding: text\ndata file: LIST\none.txt\ntwo.txt", ""},
      {" Endian : little \r\n \t\r\nencoding:raw\t\r\nnote:=a: b\r\n\r", all},
      {"endian: little\nencoding: bzip2\n",
       std::string(
           "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xde\x59\x11\x5b\x00\x00\x02\x40\x00\x7c\x00"
           "\x20\x00\x21\x83\x41\x9a\x02\xe0\x4b\x8b\xb9\x22\x9c\x28\x48\x6f\x2c\x88\xad\x80",
           41)},
      {std::string(raw) + "data file: SKIPLIST 3\n10 all.raw", ""},
      {"endian: big\nencoding: hex\n", "0001000200030004\n"},
      {std::string(raw) + "line skip: 1\nbyte skip: 3\ndata file: all.raw\n", ""},
      {std::string(raw) + "byte skip: -1\ndata file: all.raw\n", ""},
      {std::string(gzip) + "byte skip: 3\ndata file: all.gz\n", ""},
      {std::string(gzip) + "byte skip: -1\ndata file: all.gz\n", ""},
      {std::string(raw) + "data file: s_%02d.raw 10 8 -2\n", ""},
      {std::string(raw) + "data file: LIST\ns_10.raw\ns 08.raw", ""},
  };
  for (const auto& way : ways) {
    INFO(way[0]);
    const auto dataset = open_nrrd(scratch.write("a.nrrd", header("2 1 2", way[0]) + way[1]));
    CHECK(values_of(*dataset) == Numbers{1, 2, 3, 4});
  }
}

TEST_CASE("a NRRD volume is in its true place") {
  const Scratch scratch;
  CHECK(grid_of(*volume(scratch, "2 3 4",
                        "space: LPS\nspace directions: (0,2,0) (-1,0,0) (0,0,-3)\n"
                        "space origin: (5,6,7)\n")) ==
        UniformGrid{{2, 3, 4}, {5, 6, 7}, {{{0, 2, 0}, {-1, 0, 0}, {0, 0, -3}}}});
  CHECK(grid_of(*volume(scratch, "2 3 4", "spacings: 1 2 3\n")) ==
        UniformGrid{{2, 3, 4}, {0, 0, 0}, {{{1, 0, 0}, {0, 2, 0}, {0, 0, 3}}}});
  CHECK(grid_of(*volume(scratch, "2 3", "axis mins: 1 1\naxis maxs: 5 5\ncenters: cell node\n")) ==
        UniformGrid{{2, 3, 1}, {2, 1, 0}, {{{2, 0, 0}, {0, 2, 0}, {0, 0, 1}}}});
}

TEST_CASE("NRRD axes of components and time may stand anywhere") {
  const Scratch scratch;
  CHECK(volume(scratch, "3 2 1 1", "")->fields()[0].components == 3);
  CHECK(values_of(*volume(scratch, "2 1 1 3", "kinds: space space space vector\n")) ==
        Numbers{0, 2, 4, 1, 3, 5});
  CHECK(values_of(*volume(scratch, "3 2 1 1", "kinds: time space space space\n"), 1) ==
        Numbers{1, 4});
  CHECK(values_of(*volume(scratch, "3 1 1 1",
                          "space: RAS\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\n"
                          "measurement frame: (1,0,0) (0,0,-1) (0,1,0)\n")) == Numbers{0, 2, -1});

  const std::string series = "spacings: nan 1 1 1 0.5\naxis mins: nan 0 0 0 10\n";
  for (const bool compressed : {false, true}) {
    const auto dataset = open_nrrd(
        scratch.write("b.nrrd", header("3 1 1 1 3", (compressed ? gzip : raw) + series) +
                                    (compressed ? gzipped(counting(0, 9)) : counting(0, 9))));
    CHECK(dataset->times() == Numbers{10, 10.5, 11});
    CHECK(values_of(*dataset, 2) == Numbers{6, 7, 8});
    CHECK(values_of(*dataset, 1) == Numbers{3, 4, 5});
  }
}

TEST_CASE("a truncated NRRD file is refused at every length") {
  const Scratch scratch;
  for (const std::string& whole :
       {header("2 3 4", raw) + counting(0, 24), header("2 3 4", gzip) + gzipped(counting(0, 24))}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      INFO(size);
      check_mentions(error_in_reading(open_nrrd, scratch.write("cut.nrrd", whole.substr(0, size))),
                     "cut.nrrd");
    }
  }
}

TEST_CASE("a wrong NRRD header is refused before anything is allocated") {
  const Scratch scratch;
  const auto error = [&](std::string_view sizes, const std::string& fields) {
    const std::string values =
        fields.find("data file") == std::string::npos ? gzipped("values") : "";
    return error_in_reading(open_nrrd, scratch.write("a.nrrd", header(sizes, fields) + values));
  };
  check_mentions(error("90000 90000 90000", raw), "truncated");
  check_mentions(error("90000 90000 90000", gzip), "truncated");
  check_mentions(error("90000 90000 90000", "encoding: ascii\n"), "truncated");
  check_mentions(error("2 2 2 2 2 2", raw), "6 axes do not form a volume");
  check_mentions(error("2 2 2", std::string(raw) + "data file: gone.raw\n"), "gone.raw");
  check_mentions(error("2 2 2", std::string(raw) + "data file: a%d%s%n 1 2 1\n"), "one number");
  check_mentions(error("2 2 2", std::string(raw) + "data file: a%9999d 1 2 1\n"), "one number");
  check_mentions(error("2 2 2", raw + std::string(5000, 'x') + ": 1\n"), "a.nrrd");
}

TEST_CASE("a slip in a typed NRRD file is never read as something else") {
  const Scratch scratch;
  const auto error = [&](const std::string& fields, const std::string& values) {
    return error_in_reading(open_nrrd, scratch.write("a.nrrd", header("2 1 2", fields) + values));
  };
  const std::string ascii = "encoding: ascii\n";
  check_mentions(error(ascii + "spacings: 1,5 1 1\n", "1 2 3 4"), "\"1,5\" in \"spacings\"");
  for (const auto& [line, complaint] : std::vector<std::array<std::string, 2>>{
           {"spacings: 1 1", "has 2 entries, and not 3"},
           {"spacings: 1 0 1", "\"0\" in \"spacings\""},
           {"spacing: 1 1 1", "not a field of NRRD"},
           {"kinds: space spcae space", "\"spcae\""},
           {"encoding: raw", "twice"},
           {"space origin: (1,2,3)", "needs \"space\""},
           {"space: RAS\nspace origin: (1,5,2,3)", "not a vector of 3 numbers"},
           {"space: RAS\nspace origin: (1,nan,3)", "partly known"},
           {"space: RAS\nspace directions: (1,0,0) (0,1,0)", "has 2 entries"}}) {
    check_mentions(error(ascii + line + '\n', "1 2 3 4"), complaint);
  }
  check_mentions(error("encoding: raw\n", counting(0, 4)), "no \"endian\"");
  check_mentions(error("encoding: hex\nendian: big\n", "000100020003000g"), "hexadecimal");
  check_mentions(error("encoding: bz2\nendian: big\n", "BZh91AY&SY"), "truncated or damaged");
  check_mentions(error(ascii, "1 2,5 3 4"), "\"2,5\"");
  check_mentions(error(ascii, "1 2 3 70000"), "\"70000\"");
  check_mentions(error(ascii, "1 2 3 4 5"), "5 values where its sizes call for 4");
  check_mentions(error(ascii + "data file: a%d 1 3 1\n", ""), "3 data files");

  scratch.write("a.raw", counting(0, 8));
  const std::string path = scratch.write(
      "a.nhdr", header("2 1 2", std::string(raw) + "\ndata file: a.raw\n\nspacings: 3 1 1\n"));
  Session session;
  CHECK(session.value(fmt::format("SELECT max(point.x) FROM '{}'", path)) == Value(3.0));
  REQUIRE(session.warnings().size() == 1);
  check_mentions(session.warnings()[0], "8 bytes follow its values");
}

TEST_CASE("NRRD files may come from another machine") {
  const Scratch scratch;
  scratch.write("a.nhdr", header("2 1 1", "encoding: hex\nendian: big\ndata file: a.hex\n"));
  scratch.write("a.hex", "00010002");
  const std::shared_ptr<void> restore(nullptr,
                                      [](void*) { InputFile::set_source(InputFile::open_here); });
  InputFile::set_source(
      [&](const std::string& path) { return InputFile::open_here(scratch.path(path)); });
  CHECK(values_of(*open_nrrd("a.nhdr")) == Numbers{1, 2});
}

TEST_CASE("real volumes have their published sums") {
  const std::vector<std::pair<std::string, double>> sums = {{"statue-leg.nrrd", 65619341},
                                                            {"headsq/quarter.nhdr", 193392317},
                                                            {"BallBinary30x30x30_gz.nrrd", 3682296},
                                                            {"vase_1comp.vti", 10723131}};
  for (const auto& [name, sum] : sums) {
    const auto path = shared_data("volumes/" + name);
    if (!path) continue;
    const Numbers values = values_of(*(name.ends_with("vti") ? open_vtk_xml : open_nrrd)(*path));
    CHECK(std::accumulate(values.begin(), values.end(), 0.0) == sum);
  }
}

TEST_CASE("a gzip stream with more values than the sizes call for brings a warning") {
  const Scratch scratch;
  for (const std::size_t count : {8, 16}) {
    Session session;
    const std::string path =
        scratch.write("a.nrrd", header("2 2 2", std::string("xmp:Creator:=me\n") + gzip) +
                                    gzipped(counting(1, count)));
    CHECK(session.value(fmt::format("SELECT sum(value) FROM '{}'", path)).integer() == 36);
    CHECK(session.warnings().size() == (count == 8 ? 0 : 1));
  }
}

TEST_CASE("a bzip2 stream is followed to its checksum, unless it is far too long") {
  using namespace std::string_literals;
  const std::string zeros_64 =
      "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x6c\xc6\xb1\xae\x00\x00\x00\x48\x00\x40\x00\x00"s
      "\x04\x20\x00\x21\x00\x82\x83\x17\x72\x45\x38\x50\x90\x6c\xc6\xb1\xae"s;
  const std::string zeros_2_million =
      "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x82\xb8\x5a\x42\x00\x0f\x51\xe0\x00\xc0\x00\x00"s
      "\x00\x80\x08\x20\x00\x30\xcc\x09\xaa\x69\x8a\x92\x1b\x55\x29\x21\xe2\xee\x48\xa7\x0a\x12"s
      "\x10\x57\x0b\x48\x40"s;
  const Scratch scratch;
  const auto refusal = [&](const std::string& stream) {
    return error_in_reading(
        open_nrrd,
        scratch.write("a.nrrd", header("2 2 2", "endian: little\nencoding: bzip2\n") + stream));
  };
  CHECK(refusal(zeros_64).empty());
  check_mentions(refusal(zeros_64.substr(0, zeros_64.size() - 2)), "truncated");
  check_mentions(refusal(zeros_2_million), "far longer");
}

}  // namespace codims::testing
