#pragma once

#include <codims/block_store.hpp>
#include <string>
#include <string_view>
#include <vector>

// The XML of LoRS, with our own fields in its metadata. docs/sharing.md describes them.
namespace codims::exnode {

struct ExNode;

inline constexpr std::size_t format_version = 1;
inline constexpr std::string_view xml_namespace = "http://loci.cs.utk.edu/exnode";
inline const std::vector<std::string> extensions = {".xnd", ".xnd.gz"};

bool is_exnode_path(std::string_view path);
bool is_gzipped(std::string_view bytes);

// Plain or gzipped. The file may be a stranger's: what this returns is consistent and within
// limits.
ExNode read_exnode(const std::string& path);

std::string format_exnode(const ExNode& node, bool gzipped);

struct StoredSet {
  DataSetAccess access;
  std::vector<StoredBlock> blocks;
};

// All that reading the exNode can ask a BlockStore for.
StoredSet list_stored_blocks(const std::string& path);

}  // namespace codims::exnode
