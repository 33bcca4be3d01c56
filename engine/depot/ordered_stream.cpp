#include "engine/depot/ordered_stream.hpp"

#include "engine/depot/byte_budget.hpp"
#include "engine/transport/mailbox.hpp"

namespace codims {
namespace {

constexpr std::size_t most_bytes_ahead = 48 << 20;

class OrderedStream final : public BlockStream {
 public:
  OrderedStream(std::vector<StoredBlock> blocks, StartFetch start_fetch,
                std::function<void()> attend)
      : blocks_(std::move(blocks)),
        start_fetch_(std::move(start_fetch)),
        attend_(std::move(attend)) {
    fetch_ahead();
  }

  ~OrderedStream() override {
    mailbox_->close();
    for (const Slot& slot : ahead_) slot.cancellation.cancel();
  }

  std::optional<Bytes> next() override {
    if (ahead_.empty()) return std::nullopt;
    mailbox_->deliver_until([this] { return ahead_.front().fetched.has_value(); }, attend_);
    if (attend_) attend_();
    const Slot slot = std::move(ahead_.front());
    ahead_.pop_front();
    bytes_ahead_ -= slot.cost;
    fetch_ahead();
    if (slot.fetched->error) throw Error(*slot.fetched->error);
    return slot.fetched->bytes;
  }

 private:
  struct Slot {
    std::size_t cost = 0;
    Cancellation cancellation = {};
    std::optional<Fetched> fetched = {};
  };

  void fetch_ahead() {
    for (; started_ < blocks_.size(); ++started_) {
      const std::size_t cost = block_cost(blocks_[started_].size);
      if (bytes_ahead_ + cost > most_bytes_ahead) return;
      bytes_ahead_ += cost;
      Slot* slot = &ahead_.emplace_back(Slot{cost});
      start_fetch_(blocks_[started_], slot->cancellation, [box = mailbox_, slot](Fetched fetched) {
        box->post([slot, fetched = std::move(fetched)] { slot->fetched = fetched; });
      });
    }
  }

  const std::vector<StoredBlock> blocks_;
  const StartFetch start_fetch_;
  const std::function<void()> attend_;
  const std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::deque<Slot> ahead_;
  std::size_t started_ = 0;
  std::size_t bytes_ahead_ = 0;
};

}  // namespace

std::unique_ptr<BlockStream> ordered_stream(std::vector<StoredBlock> blocks, StartFetch start_fetch,
                                            std::function<void()> attend) {
  return std::make_unique<OrderedStream>(std::move(blocks), std::move(start_fetch),
                                         std::move(attend));
}

}  // namespace codims
