#include "wrappers/polylines/appended_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <codims/error.hpp>
#include <sstream>

#include "wrappers/programs.hpp"

namespace codims::polylines {

AppendedFile::AppendedFile(const std::string& path, const char* type, std::size_t xml_room)
    : path_(path), file_(path), xml_room_(xml_room) {
  if (file_.draft_path().empty()) refuse_stream(path);
  pugi::xml_node root = document_.append_child("VTKFile");
  root.append_attribute("type") = type;
  root.append_attribute("version") = "1.0";
  root.append_attribute("byte_order") = "LittleEndian";
  root.append_attribute("header_type") = "UInt64";
  content_ = root.append_child(type);
  file_.write(std::string(xml_room, ' '));
}

pugi::xml_node AppendedFile::begin_array(pugi::xml_node parent, std::string name,
                                         std::string_view type, std::size_t components) {
  end_array();
  // XML cannot hold control characters, even escaped.
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c >= 0 && c < ' '; }, ' ');
  pugi::xml_node array = parent.append_child(type == "String" ? "Array" : "DataArray");
  array.append_attribute("type") = std::string(type).c_str();
  array.append_attribute("Name") = name.c_str();
  array.append_attribute("NumberOfComponents") = components;
  array.append_attribute("format") = "appended";
  array.append_attribute("offset") = written_;
  write(std::string(sizeof(std::uint64_t), 0));
  array_begin_ = written_;
  return array;
}

void AppendedFile::write(std::string_view bytes) {
  file_.write(bytes);
  written_ += bytes.size();
}

void AppendedFile::write(const Spool& spool, std::size_t offset, std::size_t size) {
  spool.copy_to(file_, offset, size);
  written_ += size;
}

void AppendedFile::end_array() {
  if (array_begin_ == 0) return;
  const std::uint64_t size = written_ - array_begin_;
  overwrite(xml_room_ + array_begin_ - sizeof size, bytes_of(std::span(&size, 1)));
}

void AppendedFile::overwrite(std::size_t position, std::string_view bytes) {
  lseek(file_.descriptor(), static_cast<off_t>(position), SEEK_SET);
  file_.write(bytes);
  lseek(file_.descriptor(), 0, SEEK_END);
}

void AppendedFile::commit() {
  end_array();
  file_.write("\n</AppendedData>\n</VTKFile>\n");
  std::ostringstream stream;
  document_.save(stream, " ");
  std::string xml = stream.str();
  xml.resize(xml.rfind("</VTKFile>"));
  constexpr std::string_view opening = "\n<AppendedData encoding=\"raw\">\n_";
  if (xml.size() + opening.size() > xml_room_) {
    throw Error(ErrorKind::internal, fmt::format("the XML of \"{}\" outgrew its room", path_));
  }
  overwrite(0, xml);
  overwrite(xml_room_ - opening.size(), opening);
  file_.commit();
}

std::string vtk_type_name(ScalarType type) {
  std::string name(scalar_name(type));
  const auto capitals = name.begin() + (name[0] == 'u' ? 2 : 1);
  std::transform(name.begin(), capitals, name.begin(), toupper);
  return name;
}

}  // namespace codims::polylines
