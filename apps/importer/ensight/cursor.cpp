#include "apps/importer/ensight/cursor.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>

namespace codims::importer {
namespace {

using Form = Encoding::Form;

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t binary_line_size = 80;
constexpr std::size_t binary_number_size = 4;

bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

// Numbers have fixed widths, so a last line that has no end, and is of no such width, was cut.
bool ends_within_number(std::string_view text) {
  if (text.empty() || is_blank(text.back()) || text.rfind('\n') == npos) return false;
  const std::string_view last = text.substr(text.rfind('\n') + 1);
  text.remove_suffix(last.size() + 1);
  if (text.ends_with('\r')) text.remove_suffix(1);
  const std::string_view before = text.substr(text.rfind('\n') + 1);
  const std::size_t width = before.find_first_of("eE") != npos ? 12
                            : before.size() % 10 == 0          ? 10
                                                               : 8;
  return before.find_first_of(" -") == 0 && last.find_first_of(" -") == 0 &&
         before.size() % width == 0 && last.size() % width != 0 &&
         last.find_first_not_of(" 0123456789+-.eE") == npos;
}

}  // namespace

Encoding Encoding::of_geometry(const std::string& path) {
  std::string start(MappedFile(path).bytes().substr(0, binary_line_size));
  std::transform(start.begin(), start.end(), start.begin(), [](char c) { return c | ' '; });
  if (start.find("fortran binary") == binary_number_size) return {Form::fortran_binary};
  return {start.starts_with("c binary") ? Form::c_binary : Form::text};
}

Cursor::Cursor(std::string path, Encoding& encoding)
    : path_(std::move(path)), file_(path_), encoding_(encoding), rest_(file_.bytes()) {
  if (encoding_.form == Form::text && ends_within_number(rest_)) fail_as_cut();
}

void Cursor::fail_as_cut() const { fail(path_ + " is truncated"); }

bool Cursor::begins_steps() {
  const std::string_view all = rest_;
  skip_description();
  if (all.substr(0, 3 * binary_line_size).find("BEGIN TIME STEP") == npos) return false;
  if (all.find("END TIME STEP", all.rfind("BEGIN TIME STEP")) == npos) fail_as_cut();
  return true;
}

std::string_view Cursor::text_line() {
  const std::string_view line = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  return line;
}

std::string Cursor::keyword() {
  std::string line;
  while (!rest_.empty() && (line.empty() || line[0] == '#')) {
    if (encoding_.form == Form::text) {
      line = text_line();
    } else if (rest_.size() < binary_line_size &&
               std::all_of(rest_.begin(), rest_.end(), is_blank)) {
      return {};
    } else {
      line.resize(binary_line_size);
      pass_bytes(binary_line_size, line.data());
      line.resize(std::min(line.find('\0'), line.size()));
    }
    line.erase(line.begin(), std::find_if_not(line.begin(), line.end(), is_blank));
  }
  return line.starts_with('#') ? "" : line;
}

void Cursor::skip_description() {
  if (rest_.empty()) fail_as_cut();
  if (encoding_.form != Form::text) return pass_bytes(binary_line_size);
  text_line();
}

// In a full column, only its sign parts a number from the one before.
std::string_view Cursor::text_number() {
  while (!rest_.empty() && (is_blank(rest_[0]) || rest_[0] == '#')) {
    if (rest_[0] == '#') {
      text_line();
    } else {
      rest_.remove_prefix(1);
    }
  }
  if (rest_.empty()) fail_as_cut();
  std::size_t size = 1;
  while (size < rest_.size() && !is_blank(rest_[size]) &&
         (rest_[size] != '-' || (rest_[size - 1] | ' ') == 'e')) {
    ++size;
  }
  const std::string_view number = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return number;
}

std::size_t Cursor::count() {
  if (encoding_.form != Form::text) {
    std::array<char, binary_number_size> bytes{};
    pass_bytes(bytes.size(), bytes.data());
    return count_in(bytes.data());
  }
  const std::string_view digits = text_number();
  std::uint32_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  // A description may come next, which is a line of its own even if it is empty.
  if (rest_.find_first_not_of(" \t\r") == rest_.find('\n')) text_line();
  return number;
}

void Cursor::skip_numbers(std::size_t how_many) {
  if (how_many > rest_.size()) fail_as_cut();
  if (encoding_.form != Form::text) return pass_bytes(how_many * binary_number_size);
  for (; how_many > 0; --how_many) text_number();
}

std::size_t Cursor::count_in(const char* bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, bytes, sizeof number);
  const std::uint32_t turned = __builtin_bswap32(number);
  if (!encoding_.swapped && number != turned) encoding_.swapped = turned < number;
  return encoding_.swapped.value_or(false) ? turned : number;
}

// Fortran puts its length before and after each record.
void Cursor::pass_bytes(std::size_t size, char* copy) {
  const auto take = [&](std::size_t wanted) {
    if (wanted > rest_.size()) fail_as_cut();
    return std::exchange(rest_, rest_.substr(wanted)).data();
  };
  const bool in_records = encoding_.form == Form::fortran_binary;
  while (size > 0) {
    if (left_in_record_ == 0)
      left_in_record_ = in_records ? count_in(take(binary_number_size)) : size;
    const std::size_t part = std::min(size, left_in_record_);
    const char* const bytes = take(part);
    if (copy != nullptr) copy = std::copy_n(bytes, part, copy);
    size -= part;
    left_in_record_ -= part;
    if (in_records && left_in_record_ == 0) take(binary_number_size);
  }
}

}  // namespace codims::importer
