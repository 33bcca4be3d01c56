#include "wrappers/npy/header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cstring>
#include <optional>

#include "wrappers/csv/rows.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/unicode.hpp"

namespace codims::npy {
namespace {

// Reads the Python literal that describes the array.
class Description {
 public:
  Description(const std::string& path, std::string_view text, bool is_utf8)
      : path_(path), text_(text), is_utf8_(is_utf8) {}

  void seek(std::string_view key) {
    // A field may have a key's name, but no colon follows it.
    const std::size_t found = text_.rfind(fmt::format("'{}':", key));
    require(found != std::string_view::npos);
    rest_ = text_.substr(found + key.size() + 3);
  }

  bool take(std::string_view token) {
    skip_blanks();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  std::string text() {
    const char quote = take("'") ? '\'' : '"';
    require(quote == '\'' || take("\""));
    std::string text;
    for (char letter = next(); letter != quote; letter = next()) {
      if (letter == '\\') {
        text += encode_utf8(escaped());
      } else {
        text += is_utf8_ ? std::string(1, letter) : encode_utf8(static_cast<unsigned char>(letter));
      }
    }
    return text;
  }

  // After its opening bracket.
  std::vector<std::size_t> sizes() {
    std::vector<std::size_t> all;
    while (!take(")")) {
      const auto read = std::from_chars(rest_.begin(), rest_.end(), all.emplace_back());
      require(read.ec == std::errc());
      rest_ = {read.ptr, rest_.end()};
      take("L");  // as Python 2 wrote it
    }
    return all;
  }

  void require(bool sound) const {
    if (!sound) bad_file(path_, "its header is damaged, or describes nested records");
  }

 private:
  char next() {
    require(!rest_.empty());
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  // After a backslash.
  char32_t escaped() {
    const char letter = next();
    if (const std::size_t i = std::string_view("nrt").find(letter); i < 3) return U"\n\r\t"[i];
    const int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits == 0) return static_cast<unsigned char>(letter);
    const std::string_view hex = rest_.substr(0, digits);
    std::uint32_t code = 0;
    require(std::from_chars(hex.begin(), hex.end(), code, 16).ptr == hex.end());
    rest_.remove_prefix(hex.size());
    return code;
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" ,"), rest_.size())); }

  const std::string& path_;
  std::string_view text_;
  bool is_utf8_;  // or else Latin-1
  std::string_view rest_;
};

// `code` is such as "f8".
std::optional<ScalarType> scalar_with_code(std::string_view code) {
  constexpr std::array codes{"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"};
  const auto* found = std::find(codes.begin(), codes.end(), code == "b1" ? "u1" : code);
  if (found == codes.end()) return std::nullopt;
  return static_cast<ScalarType>(found - codes.begin());
}

// Adds `count` columns of a type such as "<f8" to a record of `size` bytes so far.
void add_field(const std::string& path, std::string_view name, std::string_view type,
               std::size_t count, std::size_t& size, Table& table) {
  std::uint32_t width = 0;
  if (type.size() < 3 || std::from_chars(&type[2], type.end(), width).ec != std::errc()) {
    bad_file(path, fmt::format("it holds values of the type \"{}\"", excerpt(type)),
             "save an array of numbers");
  }
  if (count > csv::most_columns - table.columns.size()) {
    bad_file(path, fmt::format("a table may have at most {} columns", csv::most_columns));
  }
  const std::optional<ScalarType> stored = scalar_with_code(type.substr(1));
  if (!stored) {
    if (!name.empty()) table.left_out.emplace_back(excerpt(name));
    size += count * width * (type[1] == 'U' ? 4 : 1);
    return;
  }
  const Type kind = type[1] == 'b' ? Type::boolean : type[1] == 'f' ? Type::real : Type::integer;
  for (std::size_t i = 0; i < count; ++i, size += width) {
    const bool numbered = count > 1 && !name.empty();
    table.columns.push_back({numbered ? fmt::format("{}_{}", name, i) : std::string(name), kind,
                             *stored, type[0] == '>', size, 0});
  }
}

// The text of the header, and what follows it.
std::pair<std::string_view, std::string_view> split_file(const std::string& path,
                                                         std::string_view file) {
  if (file.size() < 12 || !file.starts_with("\x93NUMPY")) bad_file(path, "this is no .npy file");
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3) {
    bad_file(path,
             fmt::format("its format has the version {}, and only 1 to 3 are known", version));
  }
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  std::memcpy(&length, &file[8], start - 8);
  if (length > file.size() - start) cut_short(path, "its header");
  return {file.substr(start, length), file.substr(start + length)};
}

}  // namespace

Table read_header(const std::string& path, std::string_view file) {
  const auto [text, values] = split_file(path, file);
  Description header(path, text, file[6] == 3);
  header.seek("shape");
  header.require(header.take("("));
  const std::vector<std::size_t> shape = header.sizes();
  header.seek("fortran_order");
  const bool by_column = header.take("True") && shape.size() == 2;
  header.seek("descr");
  const bool structured = header.take("[");
  if (shape.empty() || shape.size() > (structured ? 1 : 2)) {
    bad_file(path, fmt::format("an array of the shape ({}) is no table", fmt::join(shape, ", ")),
             "reshape it to one row for each item");
  }

  Table table{shape[0]};
  std::size_t record = 0;
  if (!structured)
    add_field(path, "", header.text(), shape.size() == 2 ? shape[1] : 1, record, table);
  while (structured && header.take("(")) {
    const std::string name = header.text();
    const std::string type = header.text();
    std::size_t count = 1;
    if (header.take("(")) {
      for (const std::size_t size : header.sizes()) count = declared_product(path, count, size);
    }
    header.require(header.take(")"));
    add_field(path, name, type, count, record, table);
    if (record > INT32_MAX) cut_short(path, "its first row");
  }
  if (table.columns.empty()) bad_file(path, "it holds no integers, float32, float64 or booleans");
  if (declared_product(path, table.rows, record) > values.size()) cut_short(path, "its values");
  for (StoredColumn& column : table.columns) {
    column.offset = (values.data() - file.data()) + column.offset * (by_column ? table.rows : 1);
    column.stride = by_column ? scalar_size(column.stored) : record;
  }
  return table;
}

}  // namespace codims::npy
