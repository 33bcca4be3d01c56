#pragma once

#include "engine/depot/block_fetcher.hpp"

namespace codims {

using StartFetch =
    std::function<void(const StoredBlock&, const Cancellation&, const BlockFetcher::Done&)>;

// Gives blocks in order while a bounded number of bytes are fetched ahead. `attend` runs on the
// reader's thread in each `next`, ten times a second while it waits, and may throw. After a block
// has failed, `next` goes on with the following one.
std::unique_ptr<BlockStream> ordered_stream(std::vector<StoredBlock> blocks, StartFetch start_fetch,
                                            std::function<void()> attend);

}  // namespace codims
