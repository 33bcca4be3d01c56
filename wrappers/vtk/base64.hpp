#pragma once

#include <span>

namespace codims::vtk {

// Fills `out` from the start of `text`, which must be long enough. False if that is not base64.
// libsodium's decoder is ten times slower, and OpenSSL's brings in all of OpenSSL.
bool decode_base64(const char* text, std::span<char> out);

}  // namespace codims::vtk
