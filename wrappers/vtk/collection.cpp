#include <fmt/core.h>

#include <map>

#include "wrappers/reading.hpp"
#include "wrappers/vtk/snapshot.hpp"
#include "wrappers/vtk/xml_document.hpp"

namespace codims::vtk {
namespace {

// A slip in a typed collection must not drop a snapshot, or move it to time 0.
void check_entries(const XmlDocument& document) {
  const auto has_time = [](pugi::xml_node entry) {
    return *entry.attribute("timestep").value() != 0;
  };
  const bool timed = !document.content().find_child(has_time).empty();
  for (const pugi::xml_node entry : document.content().children()) {
    const std::string file = excerpt(entry.attribute("file").value());
    if (file.empty()) continue;
    if (std::string_view(entry.name()) != "DataSet") {
      bad_file(document.path(),
               fmt::format("{} is listed in <{}>, not in <DataSet>", file, entry.name()));
    }
    if (timed && !has_time(entry)) {
      bad_file(document.path(), fmt::format("{} has no \"timestep\", but other files do", file));
    }
  }
}

}  // namespace

Series read_collection(const XmlDocument& document) {
  check_entries(document);
  std::map<double, std::map<std::string, BlockFile>> parts_by_time;
  for (const pugi::xml_node entry : document.content().children("DataSet")) {
    double time = 0;
    document.read_numbers(entry, "timestep", {&time, 1});
    const std::string_view name = entry.attribute("file").value();
    if (name.empty()) bad_file(document.path(), "a <DataSet> names no file");
    const unsigned number = entry.attribute("part").as_uint();
    BlockFile file{path_beside(document.path(), name), entry.attribute("name").value()};
    const std::string part =
        fmt::format("{}/{:010}/{}", entry.attribute("group").value(), number, file.block);
    if (file.block.empty()) file.block = fmt::format("part {}", number);
    if (const std::string& listed = parts_by_time[time].emplace(part, file).first->second.path;
        listed != file.path) {
      bad_file(document.path(),
               fmt::format("both {} and {} are listed for time {}", listed, file.path, time),
               "remove one, or give them different \"part\" numbers if they form one mesh");
    }
  }
  if (parts_by_time.empty()) bad_file(document.path(), "the collection lists no <DataSet>");
  Series series;
  for (auto& [time, parts] : parts_by_time) {
    for (auto& part : parts) series[time].push_back(std::move(part.second));
  }
  return series;
}

}  // namespace codims::vtk
