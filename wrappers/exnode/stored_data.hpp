#pragma once

#include <codims/runtime.hpp>
#include <functional>
#include <memory>

#include "wrappers/exnode/exnode.hpp"

namespace codims::exnode {

using ByteSink = std::function<void(std::string_view bytes)>;

// Fetches what an exNode describes. Safe to use from several threads.
class StoredData {
 public:
  // Reads the file once for a statement.
  static std::shared_ptr<const StoredData> open(const std::string& path, Runtime& runtime);

  StoredData(std::string path, Runtime& runtime);

  const std::string& path() const { return path_; }
  const ExNode& node() const { return node_; }

  Array read(const Part& part) const;

  // These two take the parts of one array, as ExNode::parts_of gives them. The second holds only a
  // few planes of a volume at a time.
  Array read_whole(std::span<const Part> parts) const;
  void stream_whole(std::span<const Part> parts, const ByteSink& sink) const;

  Geometry read_geometry(std::size_t shape) const;

 private:
  using PieceSink = std::function<void(const Piece&, const Bytes&)>;

  std::vector<const Piece*> pieces_in(std::span<const Part> parts) const;
  void fetch(const std::vector<const Piece*>& pieces, const PieceSink& sink) const;

  std::string path_;
  ExNode node_;
  Runtime& runtime_;
  std::weak_ptr<const bool> statement_;  // a block in a result may outlive its runtime
};

}  // namespace codims::exnode
