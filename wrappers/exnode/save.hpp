#pragma once

#include <codims/runtime.hpp>
#include <string>

#include "wrappers/exnode/stored_data.hpp"

// Writes what an exNode holds to local files.
namespace codims::exnode {

// A file goes to `output`, and several files into a new folder of that name. A mesh or volume is
// written in the format of the extension. The output appears whole or not at all.
void download(const std::string& path, const std::string& output, Runtime& runtime);

// Streams arrays, and reports how much of the data set has passed.
class Download {
 public:
  Download(const StoredData& data, Runtime& runtime);

  const StoredData& data() const { return data_; }
  const ExNode& node() const { return data_.node(); }
  void stream(Part::Of of, std::size_t owner, std::size_t index, const ByteSink& sink);

 private:
  const StoredData& data_;
  Runtime& runtime_;
  double total_ = 1;
  double done_ = 0;
};

// The snapshots, which have one grid and one field. A header that is not attached names `raw_name`.
std::string nrrd_header(const ExNode& node, std::span<const StoredSnapshot> snapshots,
                        const std::string& raw_name);

// One snapshot, with its geometry, as .vti or .vtu.
void save_vtk(Download& source, std::size_t snapshot, const Geometry& geometry,
              const std::string& path);

// A .pvd file that lists one file for each snapshot.
std::string vtk_collection(const ExNode& node, std::span<const std::string> names);

}  // namespace codims::exnode
