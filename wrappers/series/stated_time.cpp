#include <fmt/core.h>

#include <codims/text.hpp>

#include "wrappers/reading.hpp"
#include "wrappers/series/series.hpp"
#include "wrappers/vtk/snapshot.hpp"
#include "wrappers/vtk/xml_document.hpp"

namespace codims {
namespace {

// As ParaView and VisIt name it.
constexpr std::array time_array_names = {"TimeValue", "TIME"};

std::optional<double> time_in_xml(const vtk::XmlDocument& document, const char* name) {
  for (const pugi::xml_node holder : {document.content(), document.content().parent()}) {
    const pugi::xml_node element =
        holder.child("FieldData").find_child_by_attribute("DataArray", "Name", name);
    const std::optional<vtk::StoredArray> array = element ? document.array(element) : std::nullopt;
    if (!array) continue;
    const Array values = array->read_all().as(ScalarType::float64);
    if (values.size() == 1) return values.values<double>()[0];
  }
  return std::nullopt;
}

// The field data comes first, so a look at the start saves importing every file of a series.
std::optional<double> time_in_legacy(const InputFile& file, const char* name) {
  constexpr std::size_t npos = std::string_view::npos;
  const std::string_view start = file.text().substr(0, 4096);
  const std::string heading = fmt::format("\n{} 1 1 ", name);
  const std::size_t found = start.find(heading);
  const std::size_t line_end = start.find('\n', found + 1);
  if (found == npos || line_end == npos) return std::nullopt;
  const std::string_view rest = start.substr(line_end + 1);
  if (lower_case(start.substr(0, found)).find("\nbinary") == npos) {
    return parse_real(rest.substr(0, rest.find('\n')));
  }
  const std::string_view type = start.substr(found + heading.size());
  if (!type.starts_with("float") && !type.starts_with("double")) return std::nullopt;
  const Array stored{type[0] == 'f' ? ScalarType::float32 : ScalarType::float64, 1, 1,
                     bytes_at(file.data, line_end + 1)};
  return adopt_values(stored, true).as(ScalarType::float64).values<double>()[0];
}

}  // namespace

std::optional<double> stated_time(const std::string& path) {
  const auto first_in = [](const auto& file, auto time_in) -> std::optional<double> {
    for (const char* name : time_array_names) {
      if (const std::optional<double> time = time_in(file, name)) return time;
    }
    return std::nullopt;
  };
  if (lower_case(path).ends_with(".vtk")) return first_in(InputFile::open(path), time_in_legacy);
  if (!vtk::has_pieces(path) || is_imported(path)) return std::nullopt;
  return first_in(vtk::XmlDocument(path), time_in_xml);
}

}  // namespace codims
