#include <fmt/format.h>

#include <cmath>
#include <codims/text.hpp>
#include <map>

#include "wrappers/install.hpp"
#include "wrappers/volumes/header_words.hpp"
#include "wrappers/volumes/layout.hpp"

namespace codims {
namespace {

// The lines "Name = value". Names that say nothing of the values or their place are allowed.
class MetaTags {
 public:
  explicit MetaTags(std::string path) : path_(std::move(path)), file_(InputFile::open(path_)) {
    const std::string_view text = file_.text();
    if (text.starts_with("\xef\xbb\xbf")) end_ = 3;
    while (end_ < text.size() && !is_attached()) {
      const std::string_view line = text.substr(end_, text.find_first_of("\r\n", end_) - end_);
      end_ += line.size();
      end_ = std::min(text.size(), end_ + (text.substr(end_).starts_with("\r\n") ? 2 : 1));
      if (trim(line).empty() || trim(line).starts_with('#') || trim(line).starts_with("//"))
        continue;
      if (is_list())
        listed_.push_back(trim(line));
      else
        add(line);
    }
  }

  std::optional<std::string_view> find(std::string_view name) const {
    const auto found = tags_.find(plain_spelling(name));
    return found == tags_.end() ? std::nullopt : std::optional(found->second);
  }

  std::string_view text(std::string_view name) const {
    if (const auto value = find(name)) return *value;
    bad_file(path_, fmt::format("the header is incomplete: it has no \"{}\"", name));
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view wanted) const {
    bad_file(path_, fmt::format("{} is \"{}\", but must be {}", name, excerpt(text(name)), wanted));
  }

  bool flag(std::string_view name, bool usual) const {
    if (!find(name)) return usual;
    const std::string word = lower_case(text(name));
    if (!is_among(word, "true t 1 false f 0")) refuse(name, "True or False");
    return is_among(word, "true t 1");
  }

  // As many as `usual` has, which are taken if the tag is absent.
  std::vector<double> numbers(std::string_view name, std::vector<double> usual) const {
    if (!find(name)) return usual;
    const std::vector<std::string_view> words = words_of(text(name));
    for (std::size_t i = 0; i < usual.size(); ++i) {
      usual[i] = words.size() == usual.size() ? parse_real(words[i]).value_or(NAN) : NAN;
      if (!std::isfinite(usual[i])) refuse(name, fmt::format("{} numbers", usual.size()));
    }
    return usual;
  }

  std::vector<std::size_t> counts(std::string_view name, std::size_t how_many) const {
    text(name);
    const std::vector<double> all = numbers(name, std::vector<double>(how_many));
    for (const double count : all) {
      if (count < 1 || count > INT32_MAX || count != std::floor(count))
        refuse(name, "whole and positive");
    }
    return {all.begin(), all.end()};
  }

  // They share the `slices` of the array equally.
  std::vector<DataFile> data_files(std::size_t slices) const {
    const std::int64_t skip = parse_integer(find("HeaderSize").value_or("0")).value_or(-2);
    if (skip < -1) refuse("HeaderSize", "a count of bytes, or -1");
    std::vector<DataFile> files;
    for (const std::string& path : data_paths(slices)) {
      const std::size_t start = skip > 0 ? skip : is_attached() ? end_ : 0;
      files.push_back({path, start, std::min<std::int64_t>(skip, 0)});
    }
    if (files.empty() || slices % files.size() != 0) {
      bad_file(path_, fmt::format("its {} slices cannot be shared equally among {} data files",
                                  slices, files.size()));
    }
    return files;
  }

 private:
  std::string_view data_file() const { return find("ElementDataFile").value_or(""); }
  bool is_attached() const { return same_name(data_file(), "local"); }
  bool is_list() const { return data_file().substr(0, data_file().find_first_of(" \t")) == "LIST"; }

  // As any name is allowed, one that is misspelt would leave the volume at its default in silence.
  void refuse_slip(const std::string& name) const {
    const bool vital = name.starts_with("elementspa") || name.starts_with("transformma") ||
                       name.find("byteorder") != std::string::npos;
    if (!vital ||
        is_among(name, "elementspacing transformmatrix binarydatabyteordermsb elementbyteordermsb"))
      return;
    bad_file(path_, fmt::format("\"{}\" is no name of MetaImage", excerpt(name)),
             "it has ElementSpacing, TransformMatrix and BinaryDataByteOrderMSB");
  }

  void add(std::string_view line) {
    static const std::map<std::string, std::string> synonyms = {
        {"position", "offset"},
        {"origin", "offset"},
        {"rotation", "transformmatrix"},
        {"orientation", "transformmatrix"},
        {"elementbyteordermsb", "binarydatabyteordermsb"}};
    const std::size_t mark = line.find(line.find('=') == std::string_view::npos ? ':' : '=');
    if (mark == std::string_view::npos) {
      bad_file(path_, fmt::format("\"{}\" is no line of a MetaImage header", excerpt(line)));
    }
    std::string name = plain_spelling(trim(line.substr(0, mark)));
    refuse_slip(name);
    if (const auto usual = synonyms.find(name); usual != synonyms.end()) name = usual->second;
    const std::string_view value = trim(line.substr(mark + 1));
    if (words_of(tags_.emplace(name, value).first->second) != words_of(value) &&
        name != "comment") {
      bad_file(path_, fmt::format("the header has two values for \"{}\"",
                                  excerpt(trim(line.substr(0, mark)))));
    }
  }

  std::vector<std::string> data_paths(std::size_t slices) const {
    const std::string_view name = text("ElementDataFile");
    if (is_attached()) return {path_};
    std::vector<std::string> paths;
    for (const std::string_view listed : listed_) paths.push_back(path_beside(path_, listed));
    if (is_list()) {
      const std::vector<std::string_view> words = words_of(name);
      const std::size_t rank = counts("NDims", 1)[0];
      const std::size_t inner = words.size() > 1 ? words[1][0] - '0' : rank - 1;
      const std::vector<std::size_t> sizes = counts("DimSize", rank);
      std::size_t wanted = 1;
      for (std::size_t axis = inner; axis < rank; ++axis) wanted *= sizes[axis];
      if (paths.size() != wanted) {
        bad_file(path_, fmt::format("it lists {} data files, but its sizes call for {}",
                                    paths.size(), wanted));
      }
      return paths;
    }
    // A pattern is followed by its first number, its last and its step.
    std::vector<std::string_view> words = words_of(name);
    std::vector<std::int64_t> range;
    for (; words.size() > 1 && range.size() < 3 && parse_integer(words.back()); words.pop_back()) {
      range.insert(range.begin(), std::clamp<std::int64_t>(parse_integer(words.back()).value_or(0),
                                                           INT32_MIN, INT32_MAX));
    }
    if (name.find('%') == std::string_view::npos) return {path_beside(path_, name)};
    const std::string_view pattern(name.data(), words.back().data() + words.back().size());
    const std::int64_t first = range.empty() ? 1 : range[0];
    const std::int64_t step = range.size() < 3 ? 1 : range[2];
    const std::int64_t count = range.size() < 2 ? static_cast<std::int64_t>(slices)
                               : step == 0      ? 0
                                                : (range[1] - first) / step + 1;
    check_data_file_limit(path_, count);
    for (std::int64_t i = 0; i < count; ++i)
      paths.push_back(numbered_path(path_, pattern, first + i * step));
    return paths;
  }

  std::string path_;
  InputFile file_;
  std::size_t end_ = 0;
  std::map<std::string, std::string_view> tags_;
  std::vector<std::string_view> listed_;
};

ScalarType element_type(const MetaTags& tags) {
  using enum ScalarType;
  static const std::map<std::string, ScalarType> types = {
      {"metchar", int8},        {"metuchar", uint8},   {"metshort", int16},
      {"metushort", uint16},    {"metint", int32},     {"metuint", uint32},
      {"metlong", int32},       {"metulong", uint32},  {"metlonglong", int64},
      {"metulonglong", uint64}, {"metfloat", float32}, {"metdouble", float64}};
  const std::string name = plain_spelling(tags.text("ElementType"));
  const auto type = types.find(name.substr(0, name.find("array")));
  if (type == types.end()) tags.refuse("ElementType", "a kind of number, such as MET_SHORT");
  return type->second;
}

void place_metaimage(const MetaTags& tags, std::size_t rank, VolumeLayout& layout) {
  const std::vector<double> origin = tags.numbers(
      tags.find("ElementOrigin") ? "ElementOrigin" : "Offset", std::vector<double>(rank));
  const std::vector<double> spacing = tags.numbers(
      tags.find("ElementSpacing") ? "ElementSpacing" : "ElementSize", std::vector<double>(rank, 1));
  std::vector<double> turn(rank * rank);
  for (std::size_t axis = 0; axis < rank; ++axis) turn[axis * (rank + 1)] = 1;
  turn = tags.numbers(tags.find("ElementDirection") ? "ElementDirection" : "TransformMatrix", turn);
  const auto in_space = [&](const double* numbers) {
    return Vec3{numbers[0], rank > 1 ? numbers[1] : 0, rank > 2 ? numbers[2] : 0};
  };
  layout.grid.origin = in_space(origin.data());
  layout.grid.axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (std::size_t axis = 0; axis < std::min<std::size_t>(rank, 3); ++axis) {
    layout.grid.axes[axis] = spacing[axis] * in_space(&turn[axis * rank]);
  }
  if (rank < 4) return;
  layout.first_time = origin[3];
  if (spacing[3] > 0) layout.time_step = spacing[3];
}

}  // namespace

std::shared_ptr<const Dataset> open_metaimage(const std::string& path) {
  const MetaTags tags(path);
  if (!same_name(tags.find("ObjectType").value_or("image"), "image"))
    tags.refuse("ObjectType", "Image");
  const std::size_t rank = tags.counts("NDims", 1)[0];
  if (rank > 4) tags.refuse("NDims", "from 1 to 4");
  std::vector<std::size_t> sizes = tags.counts("DimSize", rank);
  const std::size_t slices = rank == 4 ? sizes[2] * sizes[3] : sizes.back();
  sizes.resize(4, 1);

  VolumeLayout layout{path, element_type(tags)};
  layout.grid.size = {sizes[0], sizes[1], sizes[2]};
  layout.time.size = sizes[3];
  if (tags.find("ElementNumberOfChannels")) {
    layout.components.size = tags.counts("ElementNumberOfChannels", 1)[0];
  }
  layout.pack();
  place_metaimage(tags, rank, layout);
  // ITK writes its own space whatever AnatomicalOrientation says.
  if (tags.find("AnatomicalOrientation") || tags.find("TransformMatrix"))
    layout.anatomical_space = "LPS";
  if (!tags.flag("BinaryData", true)) {
    layout.encoding = VolumeLayout::Encoding::ascii;
  } else {
    layout.swapped = tags.flag("BinaryDataByteOrderMSB", false);
    if (tags.flag("CompressedData", false)) layout.encoding = VolumeLayout::Encoding::deflate;
  }
  layout.files = tags.data_files(slices);
  return open_laid_out(std::move(layout));
}

}  // namespace codims
