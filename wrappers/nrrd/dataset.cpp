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
  const std::string name = plain_spelling(text.field("space").value_or(""));
  if (name.starts_with("ras") || name.starts_with("rightanterior")) header.anatomical_space = "RAS";
  if (name.starts_with("las") || name.starts_with("leftanterior")) header.anatomical_space = "LAS";
  if (name.starts_with("lps") || name.starts_with("leftposterior")) header.anatomical_space = "LPS";
  header.line_skip = text.line_skip();
  header.files = text.data_files(sizes);
  return open_laid_out(std::move(header));
}

}  // namespace codims
