#pragma once

#include <cstdint>

// `codims-importer FORMAT PATH STEP` reads one time step of a file. It has failed if it writes to
// standard error. To standard output it writes, as a ByteWriter does:
//   a count, and the file's times
//   a count, and warnings as texts
//   a count, and for each block its name and a VTK XML document of raw values, as texts
namespace codims {

inline constexpr std::uint32_t importer_version = 1;

// If it is open, it holds Landlock rules that the importer takes on before it reads.
inline constexpr int importer_rules_descriptor = 3;

}  // namespace codims
