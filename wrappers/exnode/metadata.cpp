#include "wrappers/exnode/metadata.hpp"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <cmath>
#include <codims/text.hpp>
#include <cstring>

#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/reading.hpp"

namespace codims::exnode {
namespace {

constexpr std::size_t most_xml_bytes = std::size_t{512} << 20;
constexpr std::size_t most_xml_marks = 20'000'000;
constexpr std::string_view blanks = " \t\r\n";

[[noreturn]] void refuse_size(const std::string& path) {
  bad_file(path, fmt::format("an exNode may have at most {} MiB of XML and {} tags and attributes",
                             most_xml_bytes >> 20, most_xml_marks));
}

// A gzip file ends with the size of its content, and no more than that is ever made.
InputFile gunzip_exnode(const std::string& path, const InputFile& file) {
  std::uint32_t size = 0;
  if (file.size > sizeof size) {
    std::memcpy(&size, file.data.get() + file.size - sizeof size, sizeof size);
  }
  if (size <= file.size * max_deflate_ratio) {
    if (size > most_xml_bytes) refuse_size(path);
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    const Buffer<std::byte> xml(size);
    if (libdeflate_gzip_decompress(state.get(), file.data.get(), file.size, xml.data(), size,
                                   nullptr) == LIBDEFLATE_SUCCESS) {
      return {xml.owner(), size};
    }
  }
  bad_file(path, "its gzip data is truncated or damaged");
}

}  // namespace

bool is_gzipped(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

bool Words::at_end() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
  return rest_.empty();
}

std::string_view Words::word() {
  require(!at_end());
  const std::string_view first = rest_.substr(0, rest_.find_first_of(blanks));
  rest_.remove_prefix(first.size());
  return first;
}

std::size_t Words::count(std::size_t least, std::size_t most) {
  const auto value = number<std::size_t>();
  require(value >= least && value <= most);
  return value;
}

double Words::finite() {
  const auto value = number<double>();
  require(std::isfinite(value));
  return value;
}

void Words::require(bool sound) const {
  if (!sound) bad_file(path_, fmt::format("the exNode's \"{}\" is missing or damaged", name_));
}

LorsDocument::LorsDocument(std::string path) : path_(std::move(path)) {
  InputFile file = InputFile::open(path_);
  if (is_gzipped(file.text())) file = gunzip_exnode(path_, file);
  const std::string_view xml = file.text();
  const auto is_mark = [](char letter) { return letter == '<' || letter == '='; };
  if (xml.size() > most_xml_bytes ||
      static_cast<std::size_t>(std::count_if(xml.begin(), xml.end(), is_mark)) > most_xml_marks) {
    refuse_size(path_);
  }
  if (const pugi::xml_parse_result parsed = document_.load_buffer(xml.data(), xml.size());
      !parsed) {
    bad_file(path_, fmt::format("this is not a whole exNode: {} at byte {}",
                                lower_case(parsed.description()), parsed.offset));
  }
  for (const pugi::xml_attribute attribute : root().attributes()) {
    const std::string_view name = attribute.name();
    if (!name.starts_with("xmlns") || attribute.value() != xml_namespace) continue;
    if (name.starts_with("xmlns:")) prefix_ = std::string(name.substr(name.find(':') + 1)) + ':';
    metadata_tag_ = tag("metadata");
    return;
  }
  bad_file(path_, "this is XML, but not an exNode");
}

pugi::xml_node LorsDocument::find(pugi::xml_node parent, const char* name) const {
  return parent.find_child_by_attribute(metadata_tag_.c_str(), "name", name);
}

// Other programs may save named metadata in any order.
std::vector<pugi::xml_node> LorsDocument::list(pugi::xml_node parent, const char* name) const {
  const auto children = find(parent, name).children(metadata_tag_.c_str());
  std::vector<pugi::xml_node> items(std::distance(children.begin(), children.end()));
  for (const pugi::xml_node child : children) {
    Words position(path_, name, child.attribute("name").value());
    pugi::xml_node& item = items[position.count(0, items.size() - 1)];
    position.require(item.empty());
    item = child;
  }
  return items;
}

Words LorsDocument::words(pugi::xml_node parent, const char* name) const {
  return {path_, name, find(parent, name).text().get()};
}

std::size_t LorsDocument::count(pugi::xml_node parent, const char* name, std::size_t least,
                                std::size_t most) const {
  Words only = words(parent, name);
  const std::size_t value = only.count(least, most);
  only.finish();
  return value;
}

std::string LorsDocument::text(pugi::xml_node parent, const char* name) const {
  const std::string_view encoded = trim(find(parent, name).text().get());
  std::string decoded;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    auto byte = static_cast<unsigned char>(encoded[i]);
    if (byte == '%') {
      const std::string_view digits = encoded.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        words(parent, name).require(false);
      }
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace codims::exnode
