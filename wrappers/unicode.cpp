#include "wrappers/unicode.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <array>
#include <codims/buffer.hpp>
#include <codims/error.hpp>
#include <cstdint>
#include <locale>

#include "wrappers/reading.hpp"

namespace codims {
namespace {

using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;

const Utf8& utf8_codec() {
  static const Utf8& codec = std::use_facet<Utf8>(std::locale::classic());
  return codec;
}

}  // namespace

std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string decoded(text.size(), 0);
  std::mbstate_t state{};
  const auto* in = reinterpret_cast<const char8_t*>(text.data());
  char32_t* out = decoded.data();
  if (utf8_codec().in(state, in, in + text.size(), in, out, out + decoded.size(), out) !=
      Utf8::ok) {
    return std::nullopt;
  }
  decoded.resize(static_cast<std::size_t>(out - decoded.data()));
  return decoded;
}

std::string encode_utf8(char32_t character) {
  std::array<char8_t, 4> bytes{};
  std::mbstate_t state{};
  const char32_t* in = &character;
  char8_t* out = bytes.data();
  utf8_codec().out(state, in, in + 1, in, out, out + bytes.size(), out);
  return {bytes.data(), out};
}

bool is_utf8(std::string_view text) {
  unsigned bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  if (bits < 0x80) return true;
  std::mbstate_t state{};
  const auto* in = reinterpret_cast<const char8_t*>(text.data());
  return utf8_codec().length(state, in, in + text.size(), text.size()) == std::ssize(text);
}

InputFile to_utf8(const std::string& path, const InputFile& file, const std::string& encoding) {
  constexpr std::size_t most_growth = 3;
  const Buffer<char> converted(most_growth * file.size);
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorKind::query, fmt::format("no encoding is named \"{}\"", encoding),
                "usual ones are 'utf-8', 'utf-16', 'latin1' and 'windows-1252'");
  }
  char* in = const_cast<char*>(file.text().data());
  char* out = converted.data();
  std::size_t unread = file.size;
  std::size_t room = converted.size();
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread != 0) bad_file(path, fmt::format("byte {} is not {}", file.size - unread, encoding));
  return {converted.owner(), converted.size() - room};
}

}  // namespace codims
