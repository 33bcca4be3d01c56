#include "engine/depot/depot_requests.hpp"

#include <codims/wire.hpp>

#include "engine/depot/depot.hpp"

namespace codims {
namespace {

template <class Wire, class Request>
void request_fields(Wire& wire, Request& request) {
  const auto id = [&](auto& value) {
    for (auto& byte : value.bytes) wire.field(byte);
  };
  id(request.set.owner);
  id(request.set.token);
  id(request.hash);
  wire.field(request.size);
  wire.field(request.keep);
  wire.field(request.depth);
  wire.list(request.blocks, id);
  wire.list(request.replicas, [&](auto& replica) {
    id(replica.key);
    wire.field(replica.address);
  });
}

// The reader checks the hash, which also covers the way there, so the depot need not.
Message get_block(Depot& depot, const DepotRequest& request) {
  BlockFile file = depot.read_unchecked(request.set, request.hash);
  if (file.state == BlockState::good && file.bytes.size() != request.size) {
    file = {BlockState::corrupt};
  }
  return {{static_cast<char>(file.state)}, file.bytes};
}

Message check_blocks(Depot& depot, const DepotRequest& request) {
  const bool deep = request.depth == CheckDepth::content;
  if (request.blocks.size() > (deep ? most_blocks_per_content_check : most_blocks_per_check)) {
    WireReader::refuse("asks about too many blocks");
  }
  Message states;
  for (const BlockHash& hash : request.blocks) {
    states.head += static_cast<char>(depot.check(request.set, hash, request.depth));
  }
  return states;
}

}  // namespace

Message DepotRequest::message(Bytes body) const {
  WireWriter head;
  request_fields(head, *this);
  return {head.take(), std::move(body)};
}

DepotRequest DepotRequest::decode(std::string_view head) {
  WireReader reader(head);
  DepotRequest request;
  request_fields(reader, request);
  reader.expect_end();
  if (request.keep > Keep::cache || request.depth > CheckDepth::readable) {
    WireReader::refuse("has an unknown option");
  }
  return request;
}

void DepotRequest::require_owner(const PublicKey& asker) const {
  if (asker == set.owner) return;
  throw Error(ErrorKind::resource, "only the key that uploaded a data set may change it");
}

void serve_depot_request(Depot& depot, const PublicKey& asker, RequestKind kind,
                         const Message& message, const std::function<void(Reply)>& answer) {
  const DepotRequest request = DepotRequest::decode(message.head);
  if (kind == RequestKind::block_get) return answer({.message = get_block(depot, request)});
  if (kind == RequestKind::block_check) return answer({.message = check_blocks(depot, request)});
  request.require_owner(asker);
  if (kind == RequestKind::data_set_remove) {
    depot.remove(request.set);
    return answer({});
  }
  if (const std::optional<Error> error = oversize_error(message)) throw Error(*error);
  if (hash_block(message.body.view) != request.hash) {
    throw Error(ErrorKind::data, "a block's bytes do not have the hash that names it");
  }
  depot.put(request.set, request.hash, message.body, request.keep,
            [answer](const std::optional<Error>& error) {
              answer(error ? Reply::failure(*error) : Reply{});
            });
}

}  // namespace codims
