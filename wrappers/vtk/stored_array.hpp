#pragma once

#include <codims/array.hpp>
#include <codims/file_version.hpp>
#include <codims/files.hpp>
#include <codims/unaligned.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace codims::vtk {

enum class Compressor : std::uint8_t { none, zlib, lz4, lzma };

// What all arrays of one file have in common. The file is mapped only while an array is in use,
// so a series of any length holds neither descriptors nor pages.
struct Storage {
  std::string path;
  std::size_t file_size = 0;
  FileVersion version = {};
  bool swapped = false;
  std::size_t header_width = 4;
  Compressor compressor = Compressor::none;
  InputFile imported = {};  // stands for the file, if that is of another format

  InputFile map() const;
};

// A DataArray element: where its values are in the file, and how they are written.
struct StoredArray {
  enum class Format : std::uint8_t { ascii, base64, raw, bare };  // bare has no header

  std::shared_ptr<const Storage> storage;
  std::string name;
  ScalarType type = ScalarType::uint8;
  std::size_t components = 1;
  Format format = Format::ascii;
  std::size_t begin = 0;  // the values are somewhere within these bytes of the file
  std::size_t end = 0;

  // Throws unless the array has exactly this many tuples.
  Array read(std::size_t tuples, Alignment alignment = Alignment::natural) const;

  // All values that there are, as tuples of one. More than `most` are refused before they are
  // decompressed.
  Array read_all(Alignment alignment = Alignment::natural, std::size_t most = SIZE_MAX) const;

  // Throws if a binary array is longer than its place in the file.
  void check_complete() const;
};

// Whether the arrays are stored as the same bytes. Equal values may be stored in different ways.
bool stored_alike(const StoredArray& a, const StoredArray& b);

}  // namespace codims::vtk
