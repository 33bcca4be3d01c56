#pragma once

#include <codims/registry.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wrappers/vtk/snapshot.hpp"

// Arrays, frames and meshes of the caller. A query names each by a path with one of two endings, so
// it goes wherever a file can, to a grid too.
namespace codims::python {

inline constexpr std::string_view mesh_ending = ".mesh-in-memory";
inline constexpr std::string_view table_ending = ".table-in-memory";

// Borrowed numbers in one or two dimensions, with any alignment and any distance between them.
struct Strided {
  std::shared_ptr<const std::byte> first;
  ScalarType type = ScalarType::uint8;
  std::size_t rows = 0;
  std::size_t components = 1;
  std::ptrdiff_t row_bytes = 0;
  std::ptrdiff_t component_bytes = 0;
};

struct MemoryColumn {
  Field field;
  Strided values;                // of TEXT, positions in `words`, with any other for NULL
  std::optional<Strided> nulls;  // not zero for NULL
  bool nan_is_null = false;
  std::shared_ptr<const std::vector<std::string>> words;

  Column read(std::size_t begin, std::size_t count) const;
};

// At least one column, and all of one length.
using MemoryTable = std::vector<MemoryColumn>;

struct MemoryInputs {
  std::map<std::string, vtk::Series> meshes;
  std::map<std::string, MemoryTable> tables;
};

// Shares the values, which must be contiguous and aligned, unless the memory behind them may not be
// readable.
vtk::StoredArray stored_array(const std::string& path, std::string name, const Strided& values);

// `inputs` must outlive the registry, and may change between statements.
void install_memory_inputs(Registry& registry, const MemoryInputs& inputs);

}  // namespace codims::python
