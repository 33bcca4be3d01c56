#include "wrappers/vtk/xml_document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <codims/text.hpp>

#include "wrappers/reading.hpp"
#include "wrappers/scalar_names.hpp"

namespace codims::vtk {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";
constexpr int newest_major_version = 2;

// The position after the tag or comment that begins at `begin`.
std::size_t tag_end(std::string_view text, std::size_t begin) {
  if (text.substr(begin).starts_with("<!--")) {
    const std::size_t end = text.find("-->", begin);
    return end == npos ? npos : end + 3;
  }
  for (std::size_t at = begin; (at = text.find_first_of("\"'>", at)) != npos; ++at) {
    if (text[at] == '>') return at + 1;
    at = text.find(text[at], at + 1);
    if (at == npos) break;
  }
  return npos;
}

// The tags of a file, with each text replaced by where it begins and ends. The parser thus never
// copies the values, nor sees appended bytes, which are not XML.
struct Outline {
  std::string xml;
  std::size_t appended = npos;  // the position after <AppendedData>
};

Outline outline_of(std::string_view text) {
  Outline outline;
  for (std::size_t begin = text.find('<'); begin != npos;) {
    const std::size_t end = tag_end(text, begin);
    if (end == npos) break;
    const std::string_view tag = text.substr(begin, end - begin);
    outline.xml += tag;
    if (tag.starts_with("<AppendedData") && !tag.ends_with("/>")) {
      outline.xml += "</AppendedData></VTKFile>";
      outline.appended = end;
      break;
    }
    begin = text.find('<', end);
    const std::size_t first = text.find_first_not_of(blanks, end);
    if (begin != npos && first != begin) outline.xml += fmt::format("{} {}", first, begin);
  }
  return outline;
}

bool parse_numbers(std::string_view text, std::span<double> out) {
  for (double& number : out) {
    text = trim(text);
    const std::string_view word = text.substr(0, text.find_first_of(blanks));
    number = parse_real(word).value_or(NAN);
    if (!std::isfinite(number)) return false;
    text.remove_prefix(word.size());
  }
  return trim(text).empty();
}

}  // namespace

XmlDocument::XmlDocument(const std::string& path, const InputFile& imported) {
  const FileVersion version = FileVersion::of(path);
  const InputFile file = imported.data ? imported : InputFile::open(path);
  storage_ = std::make_shared<Storage>(
      Storage{.path = path, .file_size = file.size, .version = version, .imported = imported});
  constexpr std::size_t longest_prologue = 64 << 10;
  if (file.text().substr(0, longest_prologue).find("<VTKFile") == npos) {
    bad_file(path, file.size == 0 ? "the file is empty" : "this is not a VTK XML file");
  }
  const Outline outline = outline_of(file.text());
  if (outline.xml.find("</VTKFile") == npos) cut_short(path, "its XML elements");
  const pugi::xml_parse_result result = document_.load_buffer(
      outline.xml.data(), outline.xml.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) {
    const std::size_t at = std::min(static_cast<std::size_t>(result.offset), outline.xml.size());
    bad_file(path,
             fmt::format("the XML is damaged ({}) at \"{}\"", lower_case(result.description()),
                         excerpt(std::string_view(outline.xml).substr(at))));
  }
  const pugi::xml_node root = document_.child("VTKFile");
  content_ = root.child(root.attribute("type").value());
  if (!content_) bad_file(path, "it has no element of the type that <VTKFile> names");
  read_encoding(root);
  if (outline.appended != npos) locate_appended_arrays(root, file.text(), outline.appended);
}

void XmlDocument::read_encoding(pugi::xml_node root) {
  const auto choose = [&](const char* attribute, std::initializer_list<std::string_view> choices) {
    const std::string_view value = root.attribute(attribute).value();
    if (value.empty()) return std::ptrdiff_t{0};
    const auto* found = std::find(choices.begin(), choices.end(), value);
    if (found == choices.end()) {
      bad_file(path(), fmt::format("the {} \"{}\" is not supported", attribute, excerpt(value)));
    }
    return found - choices.begin();
  };
  if (root.attribute("version").as_int() > newest_major_version) {
    bad_file(path(), fmt::format("version {} of the VTK XML format is not supported",
                                 excerpt(root.attribute("version").value())));
  }
  const bool big_endian = choose("byte_order", {"LittleEndian", "BigEndian"}) == 1;
  storage_->swapped = big_endian != (std::endian::native == std::endian::big);
  storage_->header_width = choose("header_type", {"UInt32", "UInt64"}) == 1 ? 8 : 4;
  storage_->compressor = static_cast<Compressor>(
      choose("compressor",
             {"None", "vtkZLibDataCompressor", "vtkLZ4DataCompressor", "vtkLZMADataCompressor"}));
}

void XmlDocument::locate_appended_arrays(pugi::xml_node root, std::string_view text,
                                         std::size_t begin) {
  if (std::string_view(root.child("AppendedData").attribute("encoding").value()) == "base64") {
    appended_format_ = StoredArray::Format::base64;
  }
  content_.find_node([&](pugi::xml_node element) {
    if (element.attribute("offset")) appended_places_[count(element, "offset")] = {};
    return false;
  });
  if (appended_places_.empty()) return;

  const std::size_t marker = text.find_first_not_of(blanks, begin);
  if (marker == npos || appended_places_.rbegin()->first >= text.size() - marker - 1) {
    cut_short(path(), "its appended arrays");
  }
  if (text[marker] != '_') bad_file(path(), "the appended data does not begin with \"_\"");
  for (auto& [offset, place] : appended_places_) {
    const auto next = appended_places_.upper_bound(offset);
    place = {marker + 1 + offset,
             next == appended_places_.end() ? text.size() : marker + 1 + next->first};
  }
  const StoredArray last{.storage = storage_,
                         .name = content_
                                     .find_node([&](pugi::xml_node element) {
                                       return element.attribute("offset") &&
                                              count(element, "offset") ==
                                                  appended_places_.rbegin()->first;
                                     })
                                     .attribute("Name")
                                     .value(),
                         .format = appended_format_,
                         .begin = appended_places_.rbegin()->second[0],
                         .end = text.size()};
  last.check_complete();
}

std::optional<StoredArray> XmlDocument::array(pugi::xml_node element) const {
  const std::string_view type_name = element.attribute("type").value();
  if (type_name == "String" || type_name == "Bit") return std::nullopt;
  StoredArray array{storage_, element.attribute("Name").as_string(element.parent().name())};
  const auto refuse = [&](std::string_view problem) {
    bad_file(path(), fmt::format("the array \"{}\" {}", array.name, problem));
  };
  const std::optional<ScalarType> type = scalar_type_named(type_name);
  if (type)
    array.type = *type;
  else
    refuse(fmt::format("has the unknown type \"{}\"", excerpt(type_name)));
  if (!trim(element.attribute("NumberOfComponents").value()).empty()) {
    array.components = std::max<std::size_t>(1, count(element, "NumberOfComponents"));
  }

  const std::string_view format = element.attribute("format").as_string("ascii");
  if (format == "appended") {
    const auto place = appended_places_.find(count(element, "offset"));
    if (place == appended_places_.end()) refuse("is appended, but there is no <AppendedData>");
    array.format = appended_format_;
    array.begin = place->second[0];
    array.end = place->second[1];
    return array;
  }
  if (format == "binary")
    array.format = StoredArray::Format::base64;
  else if (format != "ascii")
    refuse(fmt::format("has the unknown format \"{}\"", excerpt(format)));
  if (const pugi::xml_node text = element.text().data()) {
    std::array<double, 2> place{};
    if (text.type() != pugi::node_pcdata || !parse_numbers(text.value(), place)) {
      refuse("has markup among its values");
    }
    array.begin = static_cast<std::size_t>(place[0]);
    array.end = static_cast<std::size_t>(place[1]);
  }
  return array;
}

std::size_t XmlDocument::count(pugi::xml_node element, const char* attribute) const {
  const std::string_view text = element.attribute(attribute).value();
  const std::int64_t number = parse_integer(text).value_or(-1);
  if (number < 0) {
    bad_file(path(), fmt::format("{} of <{}> must be a count, not \"{}\"", attribute,
                                 element.name(), excerpt(text)));
  }
  return static_cast<std::size_t>(number);
}

void XmlDocument::read_numbers(pugi::xml_node element, const char* attribute,
                               std::span<double> out) const {
  const std::string_view text = element.attribute(attribute).value();
  if (text.empty() || parse_numbers(text, out)) return;
  bad_file(path(), fmt::format("{} of <{}> must be {}, not \"{}\"", attribute, element.name(),
                               out.size() == 1 ? "a number" : fmt::format("{} numbers", out.size()),
                               excerpt(text)));
}

}  // namespace codims::vtk
