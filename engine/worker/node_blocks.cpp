#include "engine/worker/node_blocks.hpp"

#include "engine/jobs/protocol.hpp"

namespace codims::jobs {
namespace {

constexpr std::size_t blocks_ahead = 4;

class NodeBlockStream final : public BlockStream {
 public:
  NodeBlockStream(NodeLink& link, BlockList list) : link_(link), list_(std::move(list)) {}

  std::optional<Bytes> next() override {
    while (coming_.size() < blocks_ahead && given_ + coming_.size() < list_.blocks.size()) {
      const BlockList one{list_.set, {list_.blocks[given_ + coming_.size()]}};
      coming_.push_back(link_.ask(Frame::Kind::read_block, {{}, Bytes::from(encode(one))}));
    }
    if (coming_.empty()) return std::nullopt;
    const NodeLink::Question question = std::move(coming_.front());
    coming_.pop_front();
    const Ask from_client{.kind = Ask::Kind::stored_block, .hash = list_.blocks[given_++].hash};
    try {
      return link_.await(question);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      return link_.await(link_.ask(Frame::Kind::ask, {encode(from_client)}));
    }
  }

 private:
  NodeLink& link_;
  BlockList list_;
  std::size_t given_ = 0;
  std::deque<NodeLink::Question> coming_;
};

}  // namespace

std::unique_ptr<BlockStream> BlocksThroughNode::read(const DataSetAccess& set,
                                                     std::vector<StoredBlock> blocks) {
  return std::make_unique<NodeBlockStream>(link_, BlockList{set, std::move(blocks)});
}

}  // namespace codims::jobs
