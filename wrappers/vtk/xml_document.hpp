#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <pugixml.hpp>
#include <span>
#include <string>
#include <string_view>

#include "wrappers/vtk/stored_array.hpp"

namespace codims::vtk {

// The elements of a VTK XML file, without the values of its arrays.
class XmlDocument {
 public:
  // `imported` is what the importer made of a file of another format.
  explicit XmlDocument(const std::string& path, const InputFile& imported = {});

  const std::string& path() const { return storage_->path; }

  // The element that the file's type names, such as <UnstructuredGrid>.
  pugi::xml_node content() const { return content_; }

  // Nothing for an array of text or bits.
  std::optional<StoredArray> array(pugi::xml_node element) const;

  std::size_t count(pugi::xml_node element, const char* attribute) const;

  // Leaves `out` as it is if the element has no such attribute.
  void read_numbers(pugi::xml_node element, const char* attribute, std::span<double> out) const;

 private:
  void read_encoding(pugi::xml_node root);
  void locate_appended_arrays(pugi::xml_node root, std::string_view text, std::size_t begin);

  pugi::xml_document document_;
  pugi::xml_node content_;
  std::shared_ptr<Storage> storage_;
  StoredArray::Format appended_format_ = StoredArray::Format::raw;
  std::map<std::size_t, std::array<std::size_t, 2>> appended_places_;  // by declared offset
};

}  // namespace codims::vtk
