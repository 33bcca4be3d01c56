#pragma once

#include <codims/runtime.hpp>
#include <memory>
#include <string>
#include <vector>

#include "wrappers/exnode/exnode.hpp"

namespace codims::sharing {

// What an upload reads: a mesh or volume, a series of them, or plain files.
class UploadSource {
 public:
  // A path that names no file is a pattern, whose matches are taken in natural order.
  UploadSource(const std::string& path, bool as_files, Runtime& runtime);
  UploadSource(const std::shared_ptr<const Dataset>& dataset, Runtime& runtime)
      : runtime_(runtime), dataset_(dataset) {}

  // Null for plain files.
  const std::shared_ptr<const Dataset>& dataset() const { return dataset_; }

  // Fills in the files, or the fields, shapes and snapshots.
  void describe(exnode::ExNode& node) const;

  // The whole array that the part belongs to. It may be unaligned.
  Array read(const exnode::ExNode& node, const exnode::Part& part) const;

  const std::vector<std::string>& paths() const { return paths_; }

 private:
  void describe_boundary(exnode::ExNode& node) const;

  Runtime& runtime_;
  std::vector<std::string> paths_;
  std::shared_ptr<const Dataset> dataset_;
  mutable std::size_t held_shape_ = SIZE_MAX;
  mutable Mesh held_mesh_;
};

}  // namespace codims::sharing
