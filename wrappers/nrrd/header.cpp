#include "wrappers/nrrd/header.hpp"

#include "wrappers/nrrd/axes.hpp"

namespace codims::nrrd {

Header read_header(const std::string& path) {
  const HeaderText text(path);
  Header header{path};
  read_storage_fields(text, header);
  const SpaceFields space = space_fields(text);
  interpret_axes(space, header);
  std::vector<std::size_t> sizes;
  for (const AxisFields& axis : space.axes) sizes.push_back(axis.size);
  header.line_skip = text.line_skip();
  header.files = text.data_files(sizes);
  return header;
}

}  // namespace codims::nrrd
