#pragma once

#include <codims/type.hpp>
#include <cstdint>
#include <limits>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace codims {

struct Limits {
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();
};

// An element of a visSpec, or the lack of one. Every error names the file and the line.
class VisSpecElement {
 public:
  // Checks the whole document's names and nesting. The arguments must outlive the elements.
  static VisSpecElement load(pugi::xml_document& document, std::string_view xml,
                             std::string_view file);

  explicit operator bool() const { return !node_.empty(); }

  std::vector<VisSpecElement> children(std::string_view name) const;
  std::vector<VisSpecElement> children(std::string_view name, std::size_t most) const;
  VisSpecElement child(std::string_view name) const;  // there may be only one

  std::optional<std::string> text(std::string_view attribute) const;
  std::optional<std::string> choice(std::string_view attribute,
                                    const std::vector<std::string>& choices) const;
  // Whether it is the second of the two.
  std::optional<bool> either(std::string_view attribute, const char* no, const char* yes) const;
  std::optional<double> number(std::string_view attribute, Limits limits = {}) const;
  std::optional<std::int64_t> whole_number(std::string_view attribute, Limits limits) const;
  std::optional<Vec3> triple(std::string_view attribute, Limits limits = {}) const;
  std::optional<double> length(std::string_view attribute) const;
  std::optional<Vec3> direction(std::string_view attribute) const;

  [[noreturn]] void fail(const std::string& cause, const std::string& hint = {}) const;

 private:
  VisSpecElement(pugi::xml_node node, std::string_view xml, std::string_view file)
      : node_(node), xml_(xml), file_(file) {}

  VisSpecElement with(pugi::xml_node node) const { return {node, xml_, file_}; }
  void check_children(std::string_view name) const;
  void check_attributes(const std::vector<std::string>& known, std::size_t required) const;
  double parse(std::string_view attribute, std::string_view word, Limits limits,
               std::string_view expected) const;
  [[noreturn]] void reject(std::string_view attribute, std::string_view expected) const;
  [[noreturn]] void fail_at(std::ptrdiff_t offset, const std::string& cause,
                            const std::string& hint) const;

  pugi::xml_node node_;
  std::string_view xml_;
  std::string_view file_;
};

}  // namespace codims
