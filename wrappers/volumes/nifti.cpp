#include <fmt/format.h>

#include <cmath>
#include <codims/text.hpp>
#include <cstring>
#include <map>

#include "wrappers/install.hpp"
#include "wrappers/volumes/deflate.hpp"
#include "wrappers/volumes/layout.hpp"

namespace codims {
namespace {

// Where a field is in the headers of versions 1 and 2, and its type in each.
struct NiftiField {
  std::array<std::size_t, 2> offset;
  std::array<ScalarType, 2> type = {ScalarType::float32, ScalarType::float64};
};

namespace nifti {
constexpr std::array<std::size_t, 2> header_sizes = {348, 540};
constexpr std::array<std::size_t, 2> magic = {344, 4};
constexpr NiftiField sizeof_hdr{{0, 0}, {ScalarType::int32, ScalarType::int32}};
constexpr NiftiField dim{{40, 16}, {ScalarType::int16, ScalarType::int64}};
constexpr NiftiField datatype{{70, 12}, {ScalarType::int16, ScalarType::int16}};
constexpr NiftiField pixdim{{76, 104}};
constexpr NiftiField vox_offset{{108, 168}, {ScalarType::float32, ScalarType::int64}};
constexpr NiftiField scl_slope{{112, 176}};
constexpr NiftiField scl_inter{{116, 184}};
constexpr NiftiField toffset{{136, 216}};
constexpr NiftiField qform_code{{252, 344}, {ScalarType::int16, ScalarType::int32}};
constexpr NiftiField sform_code{{254, 348}, {ScalarType::int16, ScalarType::int32}};
constexpr NiftiField quatern{{256, 352}};
constexpr NiftiField qoffset{{268, 376}};
constexpr NiftiField srow{{280, 400}};
}  // namespace nifti

class NiftiHeader {
 public:
  NiftiHeader(const std::string& path, std::string bytes) : bytes_(std::move(bytes)) {
    if (bytes_.size() < nifti::header_sizes[0]) cut_short(path, "a NIfTI header");
    for (int attempt = 0; (*this)(nifti::sizeof_hdr) != static_cast<double>(size()); ++attempt) {
      if (attempt == 4) bad_file(path, "this is not a NIfTI file");
      version_ = attempt / 2;
      swapped_ = attempt % 2 == 1;
    }
    if (bytes_.size() < size()) cut_short(path, "a NIfTI header");
    const std::string magic = bytes_.substr(nifti::magic[version_], 3);
    attached_ = magic == fmt::format("n+{}", version_ + 1);
    if (!attached_ && magic != fmt::format("ni{}", version_ + 1)) {
      bad_file(path, "this is not a NIfTI file",
               "an Analyze file states no place; convert it to NIfTI");
    }
  }

  std::size_t size() const { return nifti::header_sizes[version_]; }
  bool swapped() const { return swapped_; }
  bool attached() const { return attached_; }

  double operator()(const NiftiField& field, std::size_t index = 0) const {
    return visit_scalar(field.type[version_], [&]<class T>(std::type_identity<T>) {
      std::string own = bytes_.substr(field.offset[version_] + index * sizeof(T), sizeof(T));
      if (swapped_) std::reverse(own.begin(), own.end());
      T value;
      std::memcpy(&value, own.data(), sizeof value);
      return static_cast<double>(value);
    });
  }

  // Writers put NaN where they mean that there is no such number.
  double finite(const NiftiField& field, std::size_t index = 0) const {
    return std::isfinite((*this)(field, index)) ? (*this)(field, index) : 0;
  }

  Vec3 vector(const NiftiField& field, std::size_t first = 0, std::size_t step = 1) const {
    return {(*this)(field, first), (*this)(field, first + step), (*this)(field, first + 2 * step)};
  }

 private:
  std::string bytes_;
  std::size_t version_ = 0;
  bool swapped_ = false;
  bool attached_ = true;
};

std::array<Vec3, 3> turned_axes(Vec3 quaternion) {
  // Stored in single precision, a half turn leaves a remainder that is only rounding.
  const auto [x, y, z] = quaternion;
  const double rest = 1 - (x * x + y * y + z * z);
  const double a = rest < 1e-7 ? 0 : std::sqrt(rest);
  const auto [b, c, d] = a == 0 ? (1 / std::hypot(x, y, z)) * quaternion : quaternion;
  return {{{a * a + b * b - c * c - d * d, 2 * (b * c + a * d), 2 * (b * d - a * c)},
           {2 * (b * c - a * d), a * a + c * c - b * b - d * d, 2 * (c * d + a * b)},
           {2 * (b * d + a * c), 2 * (c * d - a * b), a * a + d * d - b * b - c * c}}};
}

// By the last of the standard's three methods that the header gives.
void place_nifti(const NiftiHeader& header, UniformGrid& grid) {
  if (header(nifti::sform_code) > 0) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      grid.axes[axis] = header.vector(nifti::srow, axis, 4);
    }
    grid.origin = header.vector(nifti::srow, 3, 4);
    if (grid.size[2] == 1 && grid.axes[2] == Vec3{}) grid.axes[2].z = 1;
    return;
  }
  const bool turned = header(nifti::qform_code) > 0;
  grid.axes = turned_axes(turned ? header.vector(nifti::quatern) : Vec3{});
  if (turned) grid.origin = header.vector(nifti::qoffset);
  if (turned && header(nifti::pixdim) < 0) grid.axes[2] = -1 * grid.axes[2];
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double step = std::abs(header.finite(nifti::pixdim, axis + 1));
    if (step > 0) grid.axes[axis] = step * grid.axes[axis];
  }
}

void read_nifti_shape(const NiftiHeader& header, VolumeLayout& layout) {
  using enum ScalarType;
  static const std::map<double, std::pair<ScalarType, std::size_t>> types = {
      {2, {uint8, 1}},      {4, {int16, 1}},    {8, {int32, 1}},    {16, {float32, 1}},
      {32, {float32, 2}},   {64, {float64, 1}}, {128, {uint8, 3}},  {256, {int8, 1}},
      {512, {uint16, 1}},   {768, {uint32, 1}}, {1024, {int64, 1}}, {1280, {uint64, 1}},
      {1792, {float64, 2}}, {2304, {uint8, 4}}};
  const auto type = types.find(header(nifti::datatype));
  if (type == types.end()) {
    bad_file(layout.path, fmt::format("the datatype {} is not supported", header(nifti::datatype)));
  }
  const double rank = header(nifti::dim);
  if (rank < 1 || rank > 7) bad_file(layout.path, fmt::format("it declares {} axes", rank));
  const auto size_of = [&](int axis) {
    const double size = axis <= rank ? header(nifti::dim, axis) : 1;
    if (size < 1) bad_file(layout.path, fmt::format("it declares a size of {}", size));
    return static_cast<std::size_t>(size);
  };
  const auto [scalar, parts] = type->second;
  if (size_of(6) > 1 || size_of(7) > 1 || (parts > 1 && size_of(5) > 1)) {
    bad_file(layout.path, "more than five dimensions are not supported");
  }
  layout.type = scalar;
  layout.grid.size = {size_of(1), size_of(2), size_of(3)};
  layout.time.size = size_of(4);
  layout.components.size = parts * size_of(5);
  layout.pack(size_of(5) == 1);
  if (const bool colours = parts > 2; !colours && header.finite(nifti::scl_slope) != 0) {
    layout.slope = header(nifti::scl_slope);
    layout.intercept = header.finite(nifti::scl_inter);
  }
}

}  // namespace

std::shared_ptr<const Dataset> open_nifti(const std::string& path) {
  const InputFile file = InputFile::open(path);
  const std::size_t most = nifti::header_sizes[1];
  const NiftiHeader header(path, is_gzip(file) ? inflate_start(path, file, most)
                                               : std::string(file.text().substr(0, most)));
  VolumeLayout layout{.path = path, .swapped = header.swapped()};
  read_nifti_shape(header, layout);
  place_nifti(header, layout.grid);
  if (header(nifti::sform_code) > 0 || header(nifti::qform_code) > 0)
    layout.anatomical_space = "RAS";
  layout.first_time = header.finite(nifti::toffset);
  if (const double step = header.finite(nifti::pixdim, 4); step > 0) layout.time_step = step;

  // Some writers leave the offset at zero, and put the values right after the header.
  const double least = header.attached() ? static_cast<double>(header.size() + 4) : 0;
  const double offset = std::clamp(header.finite(nifti::vox_offset), least, 0x1p56);
  const std::string values = header.attached() ? path : path.substr(0, path.rfind('.')) + ".img";
  layout.files = {{values, 0, static_cast<std::int64_t>(offset)}};
  if (header.attached() && is_gzip(file)) layout.encoding = VolumeLayout::Encoding::deflate;
  return open_laid_out(std::move(layout));
}

}  // namespace codims
