#include "wrappers/nrrd/header_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

namespace codims::nrrd {
namespace {

constexpr std::size_t npos = std::string_view::npos;

constexpr std::string_view known_fields =
    "type dimension sizes encoding endian space spacedimension spaceunits spaceorigin "
    "spacedirections measurementframe spacings thicknesses axismins axismaxs centers centerings "
    "labels units kinds content number blocksize min max oldmin oldmax sampleunits";

}  // namespace

HeaderText::HeaderText(std::string path) : path_(std::move(path)) {
  const InputFile file = InputFile::open(path_);
  const std::string_view text = file.text();
  if (text.starts_with("\xef\xbb\xbf")) end_ = 3;
  if (!text.substr(end_).starts_with("NRRD")) {
    bad_file(path_, text.empty() ? "the file is empty" : "this is not a NRRD file");
  }
  const bool detached = lower_case(path_).ends_with(".nhdr");
  bool first = true;
  while (end_ < text.size()) {
    const std::string_view whole = text.substr(end_, text.find_first_of("\r\n", end_) - end_);
    end_ += whole.size();
    end_ = std::min(text.size(), end_ + (text.substr(end_).starts_with("\r\n") ? 2 : 1));
    if (whole.empty() && !detached && data_file_.empty()) break;
    const std::string_view line = trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    if (std::exchange(first, false)) {
      if (is_among(line, "NRRD00.01 NRRD0001 NRRD0002 NRRD0003 NRRD0004 NRRD0005 NRRD0006"))
        continue;
      bad_file(path_, fmt::format("\"{}\" is not a known version of NRRD", excerpt(line)));
    }
    if (is_list())
      listed_.emplace_back(line);
    else
      add_field(line);
  }
}

void HeaderText::add_field(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == npos) {
    bad_file(path_, fmt::format("\"{}\" in the header is not a field", excerpt(line)),
             "a field reads \"name: value\", and an empty line stands before the values");
  }
  if (line.substr(colon).starts_with(":=")) return;
  const std::string_view name = trim(line.substr(0, colon));
  const std::string_view value = trim(line.substr(colon + 1));
  const std::string key = plain_spelling(name);
  if (key == "datafile") {
    data_file_ = value;
  } else if (key == "lineskip") {
    const std::int64_t lines = integer(value, name);
    if (lines < 0) bad_file(path_, "\"line skip\" must not be negative");
    line_skip_ = static_cast<std::size_t>(lines);
  } else if (key == "byteskip") {
    byte_skip_ = integer(value, name);
  } else if (!is_among(key, known_fields)) {
    if (line.find(":=") != npos) return;  // the name of a note may have colons
    bad_file(path_, fmt::format("\"{}\" is not a field of NRRD", excerpt(name)),
             "a note of your own reads \"name:=value\"");
  } else if (!fields_.emplace(key, value).second) {
    bad_file(path_, fmt::format("the header has \"{}\" twice", name));
  }
}

std::optional<std::string_view> HeaderText::field(std::string_view name) const {
  const auto found = fields_.find(plain_spelling(name));
  if (found == fields_.end()) return std::nullopt;
  return found->second;
}

std::string_view HeaderText::required(std::string_view name) const {
  if (const auto value = field(name)) return *value;
  bad_file(path_, fmt::format("the header is incomplete: it has no \"{}\"", name));
}

void HeaderText::bad_word(std::string_view word, std::string_view field, std::string_view problem,
                          std::string hint) const {
  bad_file(path_, fmt::format(R"("{}" in "{}" {})", excerpt(word), field, problem),
           std::move(hint));
}

bool HeaderText::is_list() const {
  return is_among(data_file_.substr(0, data_file_.find_first_of(" \t")), "LIST SKIPLIST");
}

std::int64_t HeaderText::integer(std::string_view word, std::string_view field) const {
  constexpr std::int64_t limit = std::int64_t{1} << 56;
  const std::int64_t number = parse_integer(word).value_or(limit);
  if (number > -limit && number < limit) return number;
  bad_word(word, field, "is not a whole number of a usable size");
}

// `rest` may say how many axes each file holds. By default that is all but the last.
void HeaderText::check_file_count(std::int64_t count, std::span<const std::string_view> rest,
                                  std::span<const std::size_t> sizes) const {
  check_data_file_limit(path_, count);
  const auto files = static_cast<std::size_t>(std::max<std::int64_t>(count, 0));
  const std::size_t axes =
      rest.empty() ? sizes.size() - 1 : static_cast<std::size_t>(integer(rest[0], "data file"));
  if (axes < sizes.size()) {
    const auto outer = sizes.subspan(axes);
    const std::size_t needed =
        std::accumulate(outer.begin(), outer.end(), std::size_t{1}, std::multiplies<>());
    if (files == needed) return;
    bad_file(path_,
             fmt::format("it names {} data files, but its sizes call for {}", files, needed));
  }
  if (files == 0 || sizes.back() % files != 0) {
    bad_file(path_, fmt::format("its {} slices cannot be shared equally among {} data files",
                                sizes.back(), files));
  }
}

std::vector<DataFile> HeaderText::data_files(std::span<const std::size_t> sizes) const {
  if (data_file_.empty()) return {{path_, end_, byte_skip_}};
  const std::vector<std::string_view> words = words_of(data_file_);
  std::vector<DataFile> files;
  if (is_list()) {
    check_file_count(std::ssize(listed_), std::span(words).subspan(1), sizes);
    for (const std::string_view line : listed_) {
      const std::string_view skip = words[0] == "SKIPLIST" ? words_of(line)[0] : "";
      files.push_back({path_beside(path_, trim(line.substr(skip.size()))), 0,
                       skip.empty() ? byte_skip_ : integer(skip, "data file")});
    }
    return files;
  }
  if (words.size() < 4 || words[0].find('%') == npos) {
    return {{path_beside(path_, data_file_), 0, byte_skip_}};
  }
  const std::int64_t first = integer(words[1], "data file");
  const std::int64_t step = integer(words[3], "data file");
  const std::int64_t count = step == 0 ? 0 : (integer(words[2], "data file") - first) / step + 1;
  check_file_count(count, std::span(words).subspan(4), sizes);
  for (std::int64_t i = 0; i < count; ++i) {
    files.push_back({numbered_path(path_, words[0], first + i * step), 0, byte_skip_});
  }
  return files;
}

}  // namespace codims::nrrd
