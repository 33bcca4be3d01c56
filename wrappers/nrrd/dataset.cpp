#include "wrappers/install.hpp"
#include "wrappers/nrrd/axes.hpp"

namespace codims {

std::shared_ptr<const Dataset> open_nrrd(const std::string& path) {
  using namespace nrrd;
  const HeaderText text(path);
  VolumeLayout header{path};
  read_storage_fields(text, header);
  const SpaceFields space = space_fields(text);
  interpret_axes(space, header);
  std::vector<std::size_t> sizes;
  for (const AxisFields& axis : space.axes) sizes.push_back(axis.size);
  header.line_skip = text.line_skip();
  header.files = text.data_files(sizes);
  return open_laid_out(std::move(header));
}

}  // namespace codims
