#include "wrappers/nrrd/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <codims/text.hpp>

namespace codims::nrrd {
namespace {

// Each meaning with its spellings, as plain_spelling() gives them.
template <class T>
using Vocabulary = std::initializer_list<std::pair<T, std::string_view>>;

template <class T>
T meaning_of(const HeaderText& text, std::string_view field, std::string_view word,
             Vocabulary<T> vocabulary) {
  for (const auto& [meaning, spellings] : vocabulary) {
    if (is_among(plain_spelling(word), spellings)) return meaning;
  }
  text.bad_word(word, field, "is not supported");
}

double number_in(const HeaderText& text, std::string_view field, std::string_view word) {
  const std::optional<double> number = parse_real(word);
  if (number && !std::isinf(*number)) return *number;
  text.bad_word(word, field, "is not a number",
                "write numbers with a decimal point and no unit, and blanks between them");
}

void check_count(const HeaderText& text, std::string_view field, std::size_t found,
                 std::size_t wanted) {
  if (found == wanted) return;
  bad_file(text.path(), fmt::format("\"{}\" has {} entries, and not {}", field, found, wanted));
}

std::optional<SpaceVector> vector_in(const HeaderText& text, std::string_view field,
                                     std::string_view word, std::size_t dimension) {
  if (same_name(word, "none")) return std::nullopt;
  if (dimension == 0) text.bad_word(word, field, R"(needs "space" or "space dimension")");
  if (!word.starts_with('(') || !word.ends_with(')') ||
      std::cmp_not_equal(std::count(word.begin(), word.end(), ',') + 1, dimension)) {
    text.bad_word(word, field, fmt::format("is not a vector of {} numbers", dimension),
                  "a vector reads (1,0,0.5)");
  }
  SpaceVector vector{};
  std::size_t unknown = 0;
  for (std::size_t i = 0, start = 1; i < dimension; ++i) {
    const std::size_t end = i + 1 < dimension ? word.find(',', start) : word.size() - 1;
    vector[i] = number_in(text, field, word.substr(start, end - start));
    unknown += std::isnan(vector[i]) ? 1 : 0;
    start = end + 1;
  }
  if (unknown == dimension) return std::nullopt;
  if (unknown > 0) text.bad_word(word, field, "is only partly known");
  return vector;
}

// Empty if the header lacks the field.
std::vector<std::optional<SpaceVector>> vectors_in(const HeaderText& text, std::string_view field,
                                                   std::size_t count, std::size_t dimension) {
  std::vector<std::optional<SpaceVector>> vectors;
  std::string_view rest = text.field(field).value_or("");
  while (!(rest = trim(rest)).empty()) {
    const std::size_t end = rest.starts_with('(') ? std::min(rest.find(')'), rest.size()) + 1
                                                  : rest.find_first_of(" \t");
    const std::string_view word = rest.substr(0, end);
    vectors.push_back(vector_in(text, field, word, dimension));
    rest.remove_prefix(word.size());
  }
  if (text.field(field)) check_count(text, field, vectors.size(), count);
  return vectors;
}

std::size_t count_in(const HeaderText& text, std::string_view field, std::string_view word,
                     std::int64_t most) {
  const std::int64_t count = text.integer(word, field);
  if (count < 1 || count > most) text.bad_word(word, field, "is out of range");
  return static_cast<std::size_t>(count);
}

std::size_t space_dimension(const HeaderText& text) {
  if (const auto name = text.field("space")) {
    return meaning_of<std::size_t>(
        text, "space", *name,
        {{2, "rightup rightdown"},
         {3,
          "ras las lps rightanteriorsuperior leftanteriorsuperior leftposteriorsuperior "
          "scannerxyz 3drighthanded 3dlefthanded"},
         {4,
          "rast last lpst rightanteriorsuperiortime leftanteriorsuperiortime "
          "leftposteriorsuperiortime scannerxyzt scannerxyztime 3drighthandedtime "
          "3dlefthandedtime"}});
  }
  const auto number = text.field("space dimension");
  return number ? count_in(text, "space dimension", *number, std::tuple_size_v<SpaceVector>) : 0;
}

AxisFields::Kind kind_named(const HeaderText& text, std::string_view word) {
  using enum AxisFields::Kind;
  return meaning_of<AxisFields::Kind>(
      text, "kinds", word,
      {{domain, "domain none ???"},
       {space, "space"},
       {time, "time"},
       {list, "list"},
       {components,
        "point vector contravariantvector covariantvector normal stub scalar complex 2vector "
        "3color rgb rgbcolor hsv hsvcolor xyzcolor 4color rgba rgbacolor 3vector 3gradient "
        "3normal 4vector quaternion 2dsymmetricmatrix 2dmaskedsymmetricmatrix 2dmatrix "
        "2dmaskedmatrix 3dsymmetricmatrix 3dmaskedsymmetricmatrix 3dmatrix 3dmaskedmatrix"}});
}

std::vector<AxisFields> axis_fields(const HeaderText& text) {
  constexpr std::int64_t most_axes = 16;
  std::vector<AxisFields> axes(count_in(text, "dimension", text.required("dimension"), most_axes));
  const auto read = [&](std::string_view field, auto member, auto parse) {
    if (!text.field(field)) return;
    const std::vector<std::string_view> words = words_of(text.required(field));
    for (std::size_t i = 0; i < std::min(words.size(), axes.size()); ++i) {
      axes[i].*member = parse(field, words[i]);
    }
    check_count(text, field, words.size(), axes.size());
  };
  text.required("sizes");
  read("sizes", &AxisFields::size,
       [&](auto field, auto word) { return count_in(text, field, word, INT64_MAX); });
  const auto number = [&](auto field, auto word) { return number_in(text, field, word); };
  read("axis mins", &AxisFields::min, number);
  read("axis maxs", &AxisFields::max, number);
  read("spacings", &AxisFields::spacing, [&](auto field, auto word) {
    const double spacing = number(field, word);
    if (spacing == 0) text.bad_word(word, field, "is no distance");
    return spacing;
  });
  read("kinds", &AxisFields::kind, [&](auto, auto word) { return kind_named(text, word); });
  for (const std::string_view name : {"centers", "centerings"}) {
    read(name, &AxisFields::centre, [&](auto field, auto word) {
      using enum AxisFields::Centre;
      return meaning_of<AxisFields::Centre>(
          text, field, word, {{unknown, "none ???"}, {node, "node"}, {cell, "cell"}});
    });
  }
  return axes;
}

}  // namespace

SpaceFields space_fields(const HeaderText& text) {
  SpaceFields space{axis_fields(text), space_dimension(text)};
  const auto vectors = [&](std::string_view field, std::size_t count) {
    return vectors_in(text, field, count, space.dimension);
  };
  auto axis = space.axes.begin();
  for (const auto& direction : vectors("space directions", space.axes.size())) {
    if (direction && !(std::isnan(axis->spacing) && std::isnan(axis->min))) {
      bad_file(text.path(), "an axis has a space direction, and also a spacing or a minimum");
    }
    (axis++)->direction = direction;
  }
  for (const auto& origin : vectors("space origin", 1))
    space.origin = origin.value_or(space.origin);
  for (const auto& column : vectors("measurement frame", space.dimension)) {
    if (column) space.measurement_frame.push_back(*column);
  }
  return space;
}

void read_storage_fields(const HeaderText& text, VolumeLayout& header) {
  using enum ScalarType;
  using enum VolumeLayout::Encoding;
  header.type = meaning_of<ScalarType>(
      text, "type", text.required("type"),
      {{int8, "int8 int8t signedchar"},
       {uint8, "uint8 uint8t uchar unsignedchar"},
       {int16, "int16 int16t short shortint signedshort signedshortint"},
       {uint16, "uint16 uint16t ushort unsignedshort unsignedshortint"},
       {int32, "int32 int32t int signedint"},
       {uint32, "uint32 uint32t uint unsignedint"},
       {int64, "int64 int64t longlong longlongint signedlonglong signedlonglongint"},
       {uint64, "uint64 uint64t ulonglong unsignedlonglong unsignedlonglongint"},
       {float32, "float"},
       {float64, "double"}});
  header.encoding = meaning_of<VolumeLayout::Encoding>(text, "encoding", text.required("encoding"),
                                                       {{raw, "raw"},
                                                        {deflate, "gzip gz"},
                                                        {bzip2, "bzip2 bz2"},
                                                        {hex, "hex"},
                                                        {ascii, "ascii text txt"}});
  header.swapped = header.encoding != ascii && scalar_size(header.type) > 1 &&
                   meaning_of<std::endian>(text, "endian", text.required("endian"),
                                           {{std::endian::little, "little"},
                                            {std::endian::big, "big"}}) != std::endian::native;
}

}  // namespace codims::nrrd
