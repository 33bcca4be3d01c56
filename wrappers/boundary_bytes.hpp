#pragma once

#include <codims/boundary.hpp>

// A mesh's patches, and one snapshot's values on them, as bytes for an exNode or a node.
namespace codims {

// Empty if there are no patches.
std::string encode_patches(const Boundary& boundary, std::size_t snapshot);
std::string encode_patch_values(const Boundary& boundary, const std::vector<FieldInfo>& fields,
                                std::size_t snapshot);

// The bytes may be a stranger's, so these check every count and index.
std::vector<Patch> decode_patches(std::string_view bytes, std::size_t point_count);
std::vector<std::optional<Array>> decode_patch_values(std::string_view bytes,
                                                      const std::vector<Patch>& patches,
                                                      const FieldInfo& field);

}  // namespace codims
