#include <fmt/format.h>
#include <zlib.h>

#include <cmath>
#include <codims/text.hpp>
#include <cstring>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"
#include "wrappers/install.hpp"

namespace codims::testing {
namespace {

Numbers volume_values(const Dataset& dataset, std::size_t snapshot = 0) {
  return numbers_in(dataset.read(dataset.fields().at(0), snapshot));
}

std::string refusal_of(const std::string& path) {
  return error_in_reading(open_dataset_files, path);
}

std::string write_gzip(const Scratch& scratch, std::string_view name, const std::string& bytes) {
  gzFile file = gzopen(scratch.path(name).c_str(), "wb1");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return scratch.path(name);
}

template <class T>
void put_at(std::string& bytes, std::size_t offset, const std::vector<T>& values) {
  std::memcpy(&bytes[offset], values.data(), values.size() * sizeof(T));
}

// Of float32 values, with the axes (0 2 0), (-1 0 0) and (0 0 -3) from the point (5 6 7).
std::string nifti_header(const std::vector<std::int16_t>& dimensions, float slope = 0) {
  std::string bytes(352, '\0');
  put_at<std::int32_t>(bytes, 0, {348});
  put_at(bytes, 40, dimensions);
  put_at<std::int16_t>(bytes, 70, {16, 32});
  put_at<float>(bytes, 76, {1, 2, 1, 3, 0.5F, 1, 1, 1, 352, slope, slope});
  put_at<std::int16_t>(bytes, 254, {1});
  put_at<float>(bytes, 280, {0, -1, 0, 5, 2, 0, 0, 6, 0, 0, -3, 7});
  return bytes.replace(344, 3, "n+1");
}

// The same place as a quaternion: a quarter turn about z, and a left-handed third axis.
std::string with_qform(std::string header) {
  put_at<std::int16_t>(header, 252, {1, 0});
  put_at<float>(header, 76, {-1});
  put_at<float>(header, 256, {0, 0, std::sqrt(0.5F), 5, 6, 7, 0, 0, 0, 0});
  return header;
}

// As nifti_header, in version 2.
std::string nifti2_header(const std::vector<std::int64_t>& dimensions) {
  std::string bytes(544, '\0');
  put_at<std::int32_t>(bytes, 0, {540});
  put_at<std::int16_t>(bytes, 12, {16, 32});
  put_at(bytes, 16, dimensions);
  put_at<std::int64_t>(bytes, 168, {544});
  put_at<std::int32_t>(bytes, 348, {2});
  put_at<double>(bytes, 400, {0, -1, 0, 5, 2, 0, 0, 6, 0, 0, -3, 7});
  return bytes.replace(4, 3, "n+2");
}

constexpr const char* small_metaimage =
    "NDims = 3\nDimSize = 2 1 2\nElementType = MET_UCHAR\nElementDataFile = a.raw\n";

}  // namespace

TEST_CASE("a turned and mirrored volume lands in one place from NRRD, MetaImage and NIfTI") {
  const Scratch scratch;
  const std::string values = bytes_of_values<float>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  for (const std::string& path :
       {scratch.write("a.nrrd",
                      "NRRD0004\ntype: float\ndimension: 3\nspace dimension: 3\nsizes: 3 2 2\n"
                      "space directions: (0,2,0) (-1,0,0) (0,0,-3)\nspace origin: (5,6,7)\n"
                      "endian: little\nencoding: raw\n\n" +
                          values),
        scratch.write("a.mha",
                      "NDims = 3\nBinaryData = True\nTransformMatrix = 0 1 0 -1 0 0 0 0 -1\n"
                      "Offset = 5 6 7\nElementSpacing = 2 1 3\nDimSize = 3 2 2\n"
                      "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n" +
                          values),
        scratch.write("a.nii", nifti_header({3, 3, 2, 2}) + values),
        write_gzip(scratch, "a.nii.gz", nifti_header({3, 3, 2, 2}) + values),
        scratch.write("two.nii", nifti2_header({3, 3, 2, 2}) + values)}) {
    INFO(path);
    const auto dataset = open_dataset_files(path);
    CHECK(std::get<UniformGrid>(dataset->geometry(0)->shape) ==
          UniformGrid{{3, 2, 2}, {5, 6, 7}, {{{0, 2, 0}, {-1, 0, 0}, {0, 0, -3}}}});
    CHECK(volume_values(*dataset) == Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  }
}

TEST_CASE("a NIfTI file may give its place as a quaternion") {
  const Scratch scratch;
  std::string header = nifti_header({3, 3, 2, 2});
  put_at<float>(header, 76, {-1});
  put_at<std::int16_t>(header, 252, {1, 0});
  // A third of a turn about the diagonal takes x to y, y to z and z to x.
  put_at<float>(header, 256, {0.5F, 0.5F, 0.5F, 5, 6, 7});
  const auto dataset = open_dataset_files(scratch.write("a.nii", header + std::string(48, '\0')));
  CHECK(std::get<UniformGrid>(dataset->geometry(0)->shape) ==
        UniformGrid{{3, 2, 2}, {5, 6, 7}, {{{0, 2, 0}, {0, 0, 1}, {-3, 0, 0}}}});
}

TEST_CASE("a fourth axis is time, and stored values are converted") {
  const Scratch scratch;
  const auto nifti = open_dataset_files(scratch.write(
      "a.nii", nifti_header({5, 1, 1, 1, 2, 3}, 2) + bytes_of_values<float>({NAN, 1, 2, 3, 4, 5})));
  CHECK(nifti->times() == Numbers{0, 0.5});
  CHECK(std::isnan(volume_values(*nifti)[0]));
  CHECK(volume_values(*nifti, 1) == Numbers{4, 8, 12});

  const std::string header =
      "NDims = 4\nDimSize = 2 1 1 2\nElementSpacing = 1 1 1 4\nElementType = MET_USHORT\n"
      "BinaryDataByteOrderMSB = True\nElementDataFile = a.raw\n";
  scratch.write("a.raw", "\1\1\1\2\1\3\1\4");
  const auto meta = open_dataset_files(scratch.write("a.mhd", header));
  CHECK(meta->times() == Numbers{0, 4});
  CHECK(volume_values(*meta, 1) == Numbers{259, 260});

  // A zlib stream of one stored block.
  scratch.write("a.raw", std::string("\x78\1\1\x08\0\xf7\xff\1\1\1\2\1\3\1\4\0\x3a\0\x0f", 19));
  const std::string packed = replaced(header, "ElementType", "CompressedData = True\nElementType");
  CHECK(volume_values(*open_dataset_files(scratch.write("a.mhd", packed)), 1) == Numbers{259, 260});
}

TEST_CASE("a raw file takes its sizes from its name") {
  const Scratch scratch;
  const std::string values = bytes_of_values<std::int16_t>({1, -2, 3, 4, 5, 600});
  const auto dataset = open_dataset_files(scratch.write("my_scan_3x2x1_int16.raw", values));
  CHECK(dataset->geometry(0)->point(5) == Vec3{2, 1, 0});
  CHECK(volume_values(*dataset) == Numbers{1, -2, 3, 4, 5, 600});
  check_mentions(refusal_of(scratch.write("3x2x2_int16.raw", values)), "call for 24 bytes");
  for (const char* name : {"a.raw", "a_3x2_int16.raw", "a_3x2x1x1_int16.raw", "a_3x2x1_word.raw"}) {
    check_mentions(refusal_of(scratch.write(name, values)), "at the end of its name");
  }
}

TEST_CASE("a NIfTI file without an sform is placed by its qform") {
  const Scratch scratch;
  const auto dataset = open_dataset_files(
      scratch.write("a.nii", with_qform(nifti_header({3, 3, 2, 2})) + std::string(48, '\0')));
  const Vec3 error = dataset->geometry(0)->point(11) - Vec3{4, 10, 4};
  CHECK(std::hypot(error.x, error.y, error.z) < 1e-5);
}

TEST_CASE("a raw file takes its layout from options") {
  const Scratch scratch;
  const std::string call = fmt::format(
      "points({}, size => '2x1x1x2', type => 'uint16', spacing => '0.5, 1, 1', origin => vec3(1, "
      "2, 3), "
      "endian => 'big', skip => 3)",
      quote_text(scratch.write("a.bin", "abc\1\1\1\2\1\3\1\4")));
  Session session;
  CHECK(session.run("SELECT time, point.x, value FROM " + call).lines() ==
        std::vector<std::string>{"0.0 1.0 257", "0.0 1.5 258", "1.0 1.0 259", "1.0 1.5 260"});
  const std::vector<std::array<const char*, 3>> faults = {{"2x1x1x2", "2x1x1", "call for 7 bytes"},
                                                          {"2x1x1x2", "2x0", "counts"},
                                                          {"uint16", "word", "float64"},
                                                          {"0.5, 1", "0, 1", "other than zero"},
                                                          {"big", "huge", "'little' or 'big'"}};
  for (const auto& fault : faults) {
    check_mentions(session.error("SELECT * FROM " + replaced(call, fault[0], fault[1])), fault[2]);
  }
}

TEST_CASE("a MetaImage header finds its values in every way") {
  const Scratch scratch;
  scratch.write("a.raw", "\1\2\3\4");
  scratch.write("long.raw", "abc\1\2\3\4");
  scratch.write("s 08.raw", "\1\2");
  scratch.write("s 10.raw", "\3\4");
  const std::string start =
      "NDims=3\r\nComment = a: b\r\nDimSize = 2 1 2\r\nElementType = MET_UCHAR\r\n";
  for (const char* rest :
       {"ElementDataFile = a.raw", "HeaderSize = 3\nElementDataFile = long.raw",
        "HeaderSize = -1\nElementDataFile = long.raw",
        "ElementDataFile = LIST 2D\ns 08.raw\ns 10.raw\n", "ElementDataFile = s %02d.raw 8 10 2\n",
        "ElementDataFile = LOCAL\r\n\1\2\3\4",
        "BinaryData = False\nElementDataFile = LOCAL\n1 2\n3 4\n"}) {
    INFO(std::string(rest));
    CHECK(volume_values(*open_dataset_files(scratch.write("a.mhd", start + rest))) ==
          Numbers{1, 2, 3, 4});
  }
}

TEST_CASE("a wrong MetaImage or NIfTI header is refused with its fault") {
  const Scratch scratch;
  scratch.write("a.raw", "\1\2\3\4");
  const std::vector<std::array<const char*, 3>> faults = {
      {"2 1 2", "2 1", "3 numbers"},
      {"2 1 2", "2 1 3", "truncated"},
      {"2 1 2", "2 -1 2", "positive"},
      {"2 1 2", "2000000000 2000000000 2000000000", "more values than any file"},
      {"UCHAR", "STRING", "kind of number"},
      {"a.raw", "LIST\na.raw", "call for 2"},
      {"NDims", "ElementSpacing = 0,5 1 1\nNDims", "ElementSpacing"},
      {"NDims", "ElementSpacing = 0 1 1\nNDims", "spacing is zero"},
      {"NDims", "Offset = 1 1 1\nPosition = 0 0 0\nNDims", "two values"},
      {"NDims", "ElementSpaceing = 2 2 2\nNDims", "no name of MetaImage"},
      {"NDims", "CompressedData = maybe\nNDims", "True or False"}};
  for (const auto& fault : faults) {
    check_mentions(
        refusal_of(scratch.write("a.mhd", replaced(small_metaimage, fault[0], fault[1]))),
        fault[2]);
  }
  check_mentions(refusal_of(scratch.write("a.nii", std::string(600, 'x'))), "not a NIfTI");
  check_mentions(refusal_of(scratch.write("a.nii", nifti_header({3, 2, -2, 2}))), "size of -2");
  check_mentions(refusal_of(scratch.write("a.nii", nifti_header({9}))), "9 axes");
}

TEST_CASE("compressed values are refused if they cannot be as many as declared, or are far more") {
  const Scratch scratch;
  check_mentions(
      refusal_of(write_gzip(scratch, "a.nii.gz", nifti_header({3, 30000, 30000, 30000}))),
      "truncated");
  check_mentions(refusal_of(write_gzip(scratch, "a.nii.gz",
                                       nifti_header({3, 2, 2, 2}) + std::string(4 << 20, '\0'))),
                 "far longer");
}

TEST_CASE("a long compressed series is read in any order, and not at all if its end is damaged") {
  const Scratch scratch;
  constexpr std::size_t points = std::size_t{32} * 32 * 32;
  constexpr std::size_t steps = 150;
  std::vector<float> values(points * steps);
  for (std::size_t step = 0; step < steps; ++step) {
    values[step * points] = values[(step + 1) * points - 1] = static_cast<float>(step);
  }
  const std::string path = write_gzip(
      scratch, "a.nii.gz", nifti_header({4, 32, 32, 32, steps}) + bytes_of_values(values));
  const auto dataset = open_dataset_files(path);
  for (const std::size_t step : {149, 0, 32, 33, 34, 100, 65, 66}) {
    const Numbers own = volume_values(*dataset, step);
    CHECK(own.front() == static_cast<double>(step));
    CHECK(own.back() == static_cast<double>(step));
  }
  const std::string whole = read_file(path);
  const auto cut = open_dataset_files(scratch.write("b.nii.gz", whole.substr(0, whole.size() - 3)));
  CHECK_THROWS_AS(volume_values(*cut), Error);
}

TEST_CASE("a binary STL file may have padding, but neither lack nor add a triangle") {
  const Scratch scratch;
  std::string bytes = fmt::format("{:134}", "solid");
  put_at<std::uint32_t>(bytes, 80, {1});
  put_at<float>(bytes, 84, {0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 2, 0});
  CHECK(open_dataset_files(scratch.write("a.stl", bytes + "\r\n"))->geometry(0)->point(2) ==
        Vec3{0, 2, 0});
  for (const std::string& wrong : {bytes.substr(0, 133), bytes + bytes.substr(84)}) {
    check_mentions(refusal_of(scratch.write("a.stl", wrong)), "size that it declares");
  }
}

TEST_CASE("the facets of an STL file share their equal corners, whatever the sign of a zero") {
  const Scratch scratch;
  const auto geometry =
      open_dataset_files(scratch.write("a.stl",
                                       "solid\nvertex 0 0 0 vertex 1 0 0 vertex 0 1 0 endloop\n"
                                       "vertex -0 1 0 vertex 1.0 0 -0 vertex 1 1 0 endloop\n"
                                       "endsolid\n"))
          ->geometry(0);
  REQUIRE(geometry->point_count() == 4);
  CHECK(geometry->point(2) == Vec3{0, 1, 0});
  CHECK(geometry->point(3) == Vec3{1, 1, 0});
}

}  // namespace codims::testing
