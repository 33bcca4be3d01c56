#include "wrappers/nrrd/header.hpp"

#include <fmt/core.h>
#include <teem/nrrd.h>

#include <codims/text.hpp>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "wrappers/nrrd/axes.hpp"
#include "wrappers/nrrd/header_text.hpp"

namespace codims::nrrd {
namespace {

// teem's messages are a stack of "[nrrd] function: text" lines, with the cause last.
std::string take_teem_error() {
  const std::unique_ptr<char, decltype(&std::free)> stack(biffGetDone(NRRD), std::free);
  std::string_view cause = trim(stack.get());
  cause.remove_prefix(cause.rfind('\n') + 1);
  if (const std::size_t colon = cause.find(": "); colon != std::string_view::npos)
    cause.remove_prefix(colon + 2);
  return std::string(cause);
}

// The contents of a file, as teem has read them.
struct Loaded {
  std::unique_ptr<Nrrd, decltype(&nrrdNuke)> nrrd{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> io{nrrdIoStateNew(), nrrdIoStateNix};

  Loaded(const std::string& path, std::string contents, bool with_values) {
    static std::mutex teem_mutex;  // its error state is global
    const std::lock_guard lock(teem_mutex);
    nrrdStateVerboseIO = 0;
    io->skipData = with_values ? AIR_FALSE : AIR_TRUE;
    const std::unique_ptr<FILE, decltype(&std::fclose)> stream(
        fmemopen(contents.data(), contents.size(), "rb"), std::fclose);
    if (nrrdRead(nrrd.get(), stream.get(), io.get()) != 0) {
      bad_file(path, fmt::format("the NRRD file is damaged or incomplete: {}", take_teem_error()));
    }
  }
};

ScalarType scalar_type(const std::string& path, int type) {
  if (type < nrrdTypeChar || type > nrrdTypeDouble) bad_file(path, "its values are not numbers");
  // Both lists are in the same order.
  return static_cast<ScalarType>(type - nrrdTypeChar);
}

Header::Encoding encoding_of(const std::string& path, const NrrdEncoding* encoding) {
  if (encoding == nrrdEncodingRaw) return Header::Encoding::raw;
  if (encoding == nrrdEncodingGzip) return Header::Encoding::gzip;
  if (encoding == nrrdEncodingBzip2) return Header::Encoding::bzip2;
  if (encoding == nrrdEncodingHex) return Header::Encoding::hex;
  if (encoding == nrrdEncodingAscii) return Header::Encoding::ascii;
  bad_file(path, "its encoding is not one of raw, gzip, bzip2, hex and ascii");
}

}  // namespace

Header read_header(const std::string& path) {
  const HeaderText text(path);
  const Loaded loaded(path, text.fields(), false);
  const NrrdIoState& io = *loaded.io;
  Header header{path, scalar_type(path, loaded.nrrd->type)};
  header.encoding = encoding_of(path, io.encoding);
  header.swapped = header.encoding != Header::Encoding::ascii && io.endian != airEndianUnknown &&
                   io.endian != airMyEndian();
  interpret_axes(*loaded.nrrd, header);
  std::array<std::size_t, NRRD_DIM_MAX> sizes{};
  nrrdAxisInfoGet_nva(loaded.nrrd.get(), nrrdAxisInfoSize, sizes.data());
  header.line_skip = text.line_skip();
  header.files = text.data_files({sizes.data(), loaded.nrrd->dim});
  return header;
}

InputFile decode_with_teem(const std::string& path, std::string_view encoding,
                           std::string_view stored, std::size_t size) {
  const Buffer<std::byte> out(size);
  const Loaded loaded(
      path,
      fmt::format("NRRD0004\ntype: uchar\ndimension: 1\nsizes: {}\nencoding: {}\n\n{}", size,
                  encoding, stored),
      true);
  copy_bytes(out.data(), static_cast<const std::byte*>(loaded.nrrd->data), size);
  return {out.owner(), size};
}

}  // namespace codims::nrrd
