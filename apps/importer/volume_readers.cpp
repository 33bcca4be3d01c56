#include <vtkByteSwap.h>
#include <vtkDataArray.h>
#include <vtkImageData.h>
#include <vtkMath.h>
#include <vtkNIFTIImageHeader.h>
#include <vtkNIFTIImageReader.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkmetaio/metaImage.h>
#include <zlib.h>

#include <array>
#include <climits>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <utility>

#include "apps/importer/readers.hpp"

namespace codims::importer {
namespace {

using Values = vtkSmartPointer<vtkDataArray>;

struct Placement {
  std::array<std::int64_t, 3> size{1, 1, 1};
  std::array<double, 3> origin{};
  std::array<double, 9> axes{1, 0, 0, 0, 1, 0, 0, 0, 1};  // as columns
};

Values new_values(const Placement& place, int type, std::int64_t components) {
  double count = components;
  for (const std::int64_t size : place.size) {
    if (size < 1 || size > INT_MAX) fail("it declares a size of " + std::to_string(size));
    count *= size;
  }
  if (components < 1 || components > INT_MAX || count > 0x1p48) throw std::bad_alloc();
  Values values = Values::Take(vtkDataArray::CreateDataArray(type));
  values->SetName("value");
  values->SetNumberOfComponents(static_cast<int>(components));
  values->SetNumberOfTuples(place.size[0] * place.size[1] * place.size[2]);
  return values;
}

std::size_t size_in_bytes(const Values& values) {
  return values->GetNumberOfValues() * values->GetDataTypeSize();
}

void swap_bytes(const Values& values) {
  const int width = values->GetDataTypeSize();
  if (width > 1)
    vtkByteSwap::SwapVoidRange(values->GetVoidPointer(0), values->GetNumberOfValues(), width);
}

Step volume_step(const Placement& place, const Values& values, std::vector<double> times) {
  const vtkNew<vtkImageData> image;
  image->SetDimensions(static_cast<int>(place.size[0]), static_cast<int>(place.size[1]),
                       static_cast<int>(place.size[2]));
  image->SetOrigin(place.origin.data());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (std::hypot(place.axes[axis], place.axes[3 + axis], place.axes[6 + axis]) > 0) continue;
    fail("its spacing is zero, or not a number");
  }
  image->SetDirectionMatrix(place.axes.data());
  image->GetPointData()->SetScalars(values);
  return {image.Get(), std::move(times)};
}

std::vector<double> even_times(std::int64_t count, double first, double step) {
  std::vector<double> times;
  for (std::int64_t i = 0; i < count; ++i) times.push_back(first + i * (step > 0 ? step : 1));
  return times;
}

// MetaIO does not notice that compressed values end early.
void inflate_values(const std::string& path, const std::string& data_name, char* out,
                    std::size_t size) {
  const bool attached = data_name == "LOCAL" || data_name == "Local" || data_name == "local";
  const std::string data_path =
      attached ? path : (std::filesystem::path(path).parent_path() / data_name).string();
  std::string_view bytes = file_bytes(data_path);
  if (bytes.empty()) fail("its compressed values are not in a file \"" + data_path + '"');
  if (attached) bytes.remove_prefix(bytes.find('\n', bytes.find("ElementDataFile")) + 1);
  uLongf made = size;
  const int fault = uncompress(reinterpret_cast<Bytef*>(out), &made,
                               reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  if (fault != Z_OK || made != size) {
    fail("the compressed values in " + data_path + " are truncated, or not as many as declared");
  }
}

// Stored values of a scaled image stand for other numbers.
Values scaled(const Values& stored, const Placement& place, double slope, double intercept) {
  if (slope == 0 || (slope == 1 && intercept == 0)) return stored;
  const bool narrow = stored->GetDataTypeSize() <= 2 || stored->GetDataType() == VTK_FLOAT;
  Values values =
      new_values(place, narrow ? VTK_FLOAT : VTK_DOUBLE, stored->GetNumberOfComponents());
  for (int component = 0; component < stored->GetNumberOfComponents(); ++component) {
    for (vtkIdType i = 0; i < stored->GetNumberOfTuples(); ++i) {
      values->SetComponent(i, component, slope * stored->GetComponent(i, component) + intercept);
    }
  }
  return values;
}

// VTK's own reading reverses the slices of a mirrored image, and takes all steps at once.
void read_brick(const std::string& path, std::int64_t offset, const Values& values) {
  const std::size_t size = size_in_bytes(values);
  gzFile file = gzopen(path.c_str(), "rb");
  if (file == nullptr) fail("it cannot be opened");
  gzdirect(file);
  if (gzseek(file, offset, SEEK_SET) < 0 ||
      gzfread(values->GetVoidPointer(0), 1, size, file) != size) {
    fail("the file is truncated: it has too few bytes for its values");
  }
  gzclose(file);
}

// The standard's three methods, of which the last one given counts.
void place_nifti(vtkNIFTIImageHeader& header, Placement& place) {
  if (header.GetSFormCode() > 0) {
    const std::array rows = {header.GetSRowX(), header.GetSRowY(), header.GetSRowZ()};
    for (std::size_t row = 0; row < 3; ++row) {
      std::copy_n(rows[row], 3, &place.axes[3 * row]);
      place.origin[row] = rows[row][3];
    }
    return;
  }
  double turn[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  double handedness = 1;
  if (header.GetQFormCode() > 0) {
    std::array<double, 4> q = {0, header.GetQuaternB(), header.GetQuaternC(), header.GetQuaternD()};
    // Stored in single precision, a half turn leaves a remainder that is only rounding.
    const double rest = 1 - vtkMath::Dot(&q[1], &q[1]);
    q[0] = rest < 1e-7 ? 0 : std::sqrt(rest);
    vtkMath::QuaternionToMatrix3x3(q.data(), turn);
    place.origin = {header.GetQOffsetX(), header.GetQOffsetY(), header.GetQOffsetZ()};
    handedness = header.GetPixDim(0) < 0 ? -1 : 1;
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double stated = std::abs(header.GetPixDim(axis + 1));
    const double step = (stated > 0 ? stated : 1) * (axis == 2 ? handedness : 1);
    for (int row = 0; row < 3; ++row) place.axes[3 * row + axis] = turn[row][axis] * step;
  }
}

}  // namespace

Step read_metaimage(const std::string& path, std::size_t step) {
  using namespace vtkmetaio;
  const std::map<MET_ValueEnumType, int> types = {{MET_CHAR, VTK_SIGNED_CHAR},
                                                  {MET_UCHAR, VTK_UNSIGNED_CHAR},
                                                  {MET_SHORT, VTK_SHORT},
                                                  {MET_USHORT, VTK_UNSIGNED_SHORT},
                                                  {MET_INT, VTK_INT},
                                                  {MET_UINT, VTK_UNSIGNED_INT},
                                                  {MET_LONG, VTK_INT},
                                                  {MET_ULONG, VTK_UNSIGNED_INT},
                                                  {MET_LONG_LONG, VTK_LONG_LONG},
                                                  {MET_ULONG_LONG, VTK_UNSIGNED_LONG_LONG},
                                                  {MET_FLOAT, VTK_FLOAT},
                                                  {MET_DOUBLE, VTK_DOUBLE}};
  MetaImage file;
  if (!file.Read(path.c_str(), false)) fail("its header is not understood");
  const int rank = file.NDims();
  if (rank < 1 || rank > 4) fail("NDims is " + std::to_string(rank) + ", and not 1 to 4");
  if (!types.contains(file.ElementType())) fail("its ElementType is not a kind of number");
  Placement place;
  for (int axis = 0; axis < std::min(rank, 3); ++axis) {
    place.size[axis] = file.DimSize(axis);
    place.origin[axis] = file.Offset(axis);
    for (int row = 0; row < std::min(rank, 3); ++row) {
      place.axes[3 * row + axis] = file.ElementSpacing(axis) * file.TransformMatrix(axis, row);
    }
  }
  const Values values =
      new_values(place, types.at(file.ElementType()), file.ElementNumberOfChannels());
  const std::size_t size = size_in_bytes(values);
  const std::size_t steps = rank == 4 ? file.DimSize(3) : 1;
  if (step >= steps || steps > (std::size_t{1} << 48) / size) fail("its DimSize is out of range");

  const std::unique_ptr<char[]> all(new char[steps * size]);
  if (file.CompressedData()) {
    inflate_values(path, file.ElementDataFileName(), all.get(), steps * size);
  } else if (!file.Read(path.c_str(), true, all.get())) {
    fail("its values are missing or truncated");
  }
  std::memcpy(values->GetVoidPointer(0), all.get() + step * size, size);
  if (file.BinaryData() && file.BinaryDataByteOrderMSB()) swap_bytes(values);
  return volume_step(place, values,
                     rank == 4 ? even_times(file.DimSize(3), file.Offset(3), file.ElementSpacing(3))
                               : std::vector<double>());
}

Step read_nifti(const std::string& path, std::size_t step) {
  const vtkNew<vtkNIFTIImageReader> reader;
  reader->SetFileName(path.c_str());
  reader->UpdateInformation();
  vtkNIFTIImageHeader& header = *reader->GetNIFTIHeader();
  const int code = header.GetDataType();
  if (code == vtkNIFTIImageHeader::TypeComplex64 || code == vtkNIFTIImageHeader::TypeComplex128) {
    fail("complex values are not supported");
  }
  const auto size_of = [&](int axis) -> std::int64_t {
    return axis <= header.GetDim(0) ? header.GetDim(axis) : 1;
  };
  const std::int64_t steps = size_of(4);
  const std::int64_t planes = size_of(5);
  if (size_of(6) > 1 || size_of(7) > 1) fail("more than five dimensions are not supported");
  if (std::cmp_less_equal(steps, step)) fail("it declares " + std::to_string(steps) + " steps");

  Placement place{{size_of(1), size_of(2), size_of(3)}};
  place_nifti(header, place);
  if (size_of(3) == 1 && std::hypot(place.axes[2], place.axes[5], place.axes[8]) == 0) {
    place.axes[8] = 1;
  }

  const int type = reader->GetDataScalarType();
  const int colours = code == vtkNIFTIImageHeader::TypeRGB24    ? 3
                      : code == vtkNIFTIImageHeader::TypeRGBA32 ? 4
                                                                : 1;
  if (colours > 1 && planes > 1) fail("vectors of colours are not supported");
  const Values brick = new_values(place, type, colours);
  const Values values = planes == 1 ? brick : new_values(place, type, planes);
  // Some writers leave the offset at zero, and put the values right after the header.
  const std::int64_t start = std::max<std::int64_t>(header.GetVoxOffset(), 352);
  for (int plane = 0; plane < planes; ++plane) {
    const std::size_t before = (plane * steps + step) * size_in_bytes(brick);
    read_brick(path, start + static_cast<std::int64_t>(before), brick);
    if (reader->GetSwapBytes() != 0) swap_bytes(brick);
    if (planes > 1) values->CopyComponent(plane, brick, 0);
  }
  // A scale that is not a number stands for none.
  const auto stated = [](double number) { return std::isfinite(number) ? number : 0; };
  return volume_step(place,
                     colours > 1 ? values
                                 : scaled(values, place, stated(header.GetSclSlope()),
                                          stated(header.GetSclInter())),
                     even_times(steps, stated(header.GetTOffset()), header.GetPixDim(4)));
}

}  // namespace codims::importer
