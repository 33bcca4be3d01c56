#include "wrappers/nrrd/header.hpp"

#include <fmt/core.h>
#include <teem/nrrd.h>

#include <codims/text.hpp>
#include <cstdlib>
#include <mutex>

#include "wrappers/nrrd/axes.hpp"

namespace codims::nrrd {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// teem's messages are a stack of "[nrrd] function: text" lines, with the cause last.
std::string take_teem_error() {
  const std::unique_ptr<char, decltype(&std::free)> stack(biffGetDone(NRRD), std::free);
  std::string_view cause = trim(stack.get());
  cause.remove_prefix(cause.rfind('\n') + 1);
  if (const std::size_t colon = cause.find(": "); colon != npos) cause.remove_prefix(colon + 2);
  return std::string(cause);
}

// A file as teem has loaded it.
struct Loaded {
  std::unique_ptr<Nrrd, decltype(&nrrdNuke)> nrrd{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> io{nrrdIoStateNew(), nrrdIoStateNix};

  Loaded(const std::string& path, bool with_values) {
    static std::mutex teem_mutex;  // its error state is global
    const std::lock_guard lock(teem_mutex);
    nrrdStateVerboseIO = 0;
    io->skipData = with_values ? AIR_FALSE : AIR_TRUE;
    if (nrrdLoad(nrrd.get(), path.c_str(), io.get()) != 0) {
      bad_file(path, fmt::format("the NRRD file is damaged or incomplete: {}", take_teem_error()));
    }
  }
};

// The pattern "slice%03d.raw" in parts.
struct NamePattern {
  std::string_view before;
  std::string_view width;
  std::string_view after;

  static std::optional<NamePattern> parse(std::string_view text) {
    const std::size_t percent = text.find('%');
    const std::size_t letter = text.find_first_not_of("0123456789", percent + 1);
    if (percent == npos || letter == npos || text[letter] != 'd') return std::nullopt;
    return NamePattern{text.substr(0, percent), text.substr(percent + 1, letter - percent - 1),
                       text.substr(letter + 1)};
  }

  std::string name(int number) const {
    const std::int64_t digits = parse_integer(width).value_or(0);
    return width.starts_with('0') ? fmt::format("{}{:0{}}{}", before, number, digits, after)
                                  : fmt::format("{}{:{}}{}", before, number, digits, after);
  }
};

// teem copies header text into fixed buffers and hands name patterns to sprintf, so it is shown
// only headers that are safe for both.
void check_header_line(const std::string& path, std::string_view line) {
  constexpr std::size_t longest_field = 480;
  constexpr std::int64_t widest_number = 9;
  const std::size_t colon = line.find(':');
  const bool is_note =
      line.starts_with('#') || (colon != npos && line.substr(colon).starts_with(":="));
  if (is_note) return;
  if (line.size() > longest_field) {
    bad_file(path, fmt::format("the header line \"{}\" is longer than {} characters", excerpt(line),
                               longest_field));
  }
  const std::string field = lower_case(line.substr(0, colon));
  if ((field != "data file" && field != "datafile") || line.find('%') == npos) return;
  const std::optional<NamePattern> pattern = NamePattern::parse(line);
  if (pattern ? pattern->after.find('%') != npos || pattern->width.size() > 2 ||
                    parse_integer(pattern->width).value_or(0) > widest_number
              : NamePattern::parse(line.substr(line.rfind('%'))).has_value()) {
    bad_file(path, fmt::format("\"{}\" must have one number such as %d or %03d", excerpt(line)));
  }
}

// Returns the position after the header.
std::size_t check_header_text(const std::string& path) {
  const InputFile file = InputFile::open(path);
  const std::string_view text = file.text();
  if (!text.starts_with("NRRD")) {
    bad_file(path, text.empty() ? "the file is empty" : "this is not a NRRD file");
  }
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find('\n', begin), text.size());
    const std::string_view line = text.substr(begin, end - begin);
    if (line.empty() || line == "\r") return std::min(end + 1, text.size());
    check_header_line(path, line);
    begin = end + 1;
  }
  return text.size();
}

ScalarType scalar_type(const std::string& path, int type) {
  if (type < nrrdTypeChar || type > nrrdTypeDouble) bad_file(path, "its values are not numbers");
  // Both lists are in the same order.
  return static_cast<ScalarType>(type - nrrdTypeChar);
}

std::vector<DataFile> data_files(const std::string& path, const NrrdIoState& io,
                                 std::size_t header_end) {
  std::vector<DataFile> files;
  if (io.dataFNFormat != nullptr) {
    const NamePattern pattern = NamePattern::parse(io.dataFNFormat).value();
    const int count = (io.dataFNMax - io.dataFNMin) / io.dataFNStep + 1;
    for (int i = 0; i < count; ++i) {
      files.push_back(
          {path_beside(path, pattern.name(io.dataFNMin + i * io.dataFNStep)), 0, io.byteSkip});
    }
  }
  for (unsigned i = 0; i < io.dataFNArr->len; ++i) {
    files.push_back({path_beside(path, io.dataFN[i]), 0,
                     io.dataFSkip != nullptr ? io.dataFSkip[i] : io.byteSkip});
  }
  if (files.empty()) files.push_back({path, header_end, io.byteSkip});
  return files;
}

}  // namespace

Header read_header(const std::string& path) {
  const std::size_t header_end = check_header_text(path);
  const Loaded loaded(path, false);
  const NrrdIoState& io = *loaded.io;
  Header header{path, scalar_type(path, loaded.nrrd->type)};
  header.encoding = io.encoding == nrrdEncodingRaw    ? Header::Encoding::raw
                    : io.encoding == nrrdEncodingGzip ? Header::Encoding::gzip
                                                      : Header::Encoding::other;
  header.swapped = header.encoding != Header::Encoding::other && io.endian != airEndianUnknown &&
                   io.endian != airMyEndian();
  header.line_skip = io.lineSkip;
  header.files = data_files(path, io, header_end);
  interpret_axes(*loaded.nrrd, header);
  if (io.encoding == nrrdEncodingAscii || io.encoding == nrrdEncodingHex) {
    std::size_t characters = 0;
    for (const DataFile& file : header.files) characters += InputFile::open(file.path).size;
    if (characters < header.bytes / scalar_size(header.type)) cut_short(path, "its values");
  }
  return header;
}

SharedBytes decode_with_teem(const Header& header) {
  const Buffer<std::byte> out(header.bytes);
  const Loaded loaded(header.path, true);
  if (nrrdElementNumber(loaded.nrrd.get()) * nrrdElementSize(loaded.nrrd.get()) != out.size()) {
    changed_while_read(header.path);
  }
  copy_bytes(out.data(), static_cast<const std::byte*>(loaded.nrrd->data), out.size());
  return out.owner();
}

}  // namespace codims::nrrd
