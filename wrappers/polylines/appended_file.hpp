#pragma once

#include <codims/array.hpp>
#include <codims/files.hpp>
#include <cstddef>
#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "wrappers/sinks/spool.hpp"

namespace codims::polylines {

// A VTK XML file with raw appended arrays, written one after another before their sizes are known.
// The XML goes in last, into room left for it at the start.
class AppendedFile {
 public:
  AppendedFile(const std::string& path, const char* type, std::size_t xml_room);

  pugi::xml_node content() const { return content_; }

  // Ends the array before, if there is one. `type` is VTK's name for it.
  pugi::xml_node begin_array(pugi::xml_node parent, std::string name, std::string_view type,
                             std::size_t components = 1);
  void write(std::string_view bytes);
  void write(const Spool& spool, std::size_t offset, std::size_t size);
  void write(const Spool& spool) { write(spool, 0, spool.size()); }

  void commit();

 private:
  void end_array();
  void overwrite(std::size_t position, std::string_view bytes);

  std::string path_;
  OutputFile file_;
  pugi::xml_document document_;
  pugi::xml_node content_;
  std::size_t xml_room_;
  std::size_t written_ = 0;  // after the XML
  std::size_t array_begin_ = 0;
};

std::string vtk_type_name(ScalarType type);

}  // namespace codims::polylines
