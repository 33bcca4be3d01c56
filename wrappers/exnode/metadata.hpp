#pragma once

#include <charconv>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace codims::exnode {

// The text of one metadata element, taken word by word.
class Words {
 public:
  Words(const std::string& path, std::string_view name, std::string_view text)
      : path_(path), name_(name), rest_(text) {}

  bool at_end();
  std::string_view word();

  template <class T>
  T number() {
    const std::string_view text = word();
    T value{};
    const std::from_chars_result read = std::from_chars(text.begin(), text.end(), value);
    require(read.ec == std::errc() && read.ptr == text.end());
    return value;
  }
  std::size_t count(std::size_t least, std::size_t most);
  double finite();

  void require(bool sound) const;
  void finish() { require(at_end()); }

 private:
  const std::string& path_;
  std::string_view name_;
  std::string_view rest_;
};

// The XML of an exNode file, within limits on what a small file may make a reader hold.
class LorsDocument {
 public:
  explicit LorsDocument(std::string path);

  const std::string& path() const { return path_; }
  pugi::xml_node root() const { return document_.document_element(); }

  // With the prefix that this file gives to the namespace of LoRS.
  std::string tag(std::string_view name) const { return prefix_ + std::string(name); }

  // The metadata element of that name, or a null one, whose text is empty.
  pugi::xml_node find(pugi::xml_node parent, const char* name) const;
  std::vector<pugi::xml_node> list(pugi::xml_node parent, const char* name) const;

  Words words(pugi::xml_node parent, const char* name) const;
  std::size_t count(pugi::xml_node parent, const char* name, std::size_t least,
                    std::size_t most) const;
  std::string text(pugi::xml_node parent, const char* name) const;  // with %XX decoded

 private:
  std::string path_;
  pugi::xml_document document_;
  std::string prefix_;
  std::string metadata_tag_;
};

}  // namespace codims::exnode
