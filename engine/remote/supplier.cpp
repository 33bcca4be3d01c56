#include "engine/remote/supplier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/files.hpp>

#include "engine/transport/message.hpp"
#include "wrappers/boundary_bytes.hpp"

namespace codims::jobs {
namespace {

// Nodes that work on one time series are seldom further apart than this.
constexpr std::size_t most_recent_parcels = 4;

[[noreturn]] void refuse_ask() {
  throw Error(ErrorKind::data, "a node asked for something that is not part of the query");
}

}  // namespace

Supplier::Supplier(const JobInputs& inputs, Runtime& runtime)
    : inputs_(inputs), runtime_(runtime), thread_([this] { serve(); }) {}

Supplier::~Supplier() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  asked_.notify_one();
  thread_.join();
}

Supplier::Offer Supplier::offer(Parcel parcel) {
  const std::lock_guard lock(mutex_);
  std::erase_if(offers_, [](const auto& entry) { return entry.second.expired(); });
  const auto offered = std::make_shared<Packed>(Packed{++offers_made_, std::move(parcel)});
  offered->pieces = pieces_of(offered->parcel);
  offers_[offered->number] = offered;
  return {offered, &offered->number};
}

void Supplier::ask(Ask ask, Answer answer) {
  const std::lock_guard lock(mutex_);
  asks_.emplace_back(std::move(ask), std::move(answer));
  asked_.notify_one();
}

void Supplier::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    asked_.wait(lock, [&] { return stopping_ || !asks_.empty(); });
    if (stopping_) return;
    const std::pair<Ask, Answer> next = std::move(asks_.front());
    asks_.pop_front();
    lock.unlock();
    try {
      next.second({}, answer(next.first));
    } catch (const std::exception&) {
      next.second(Fault::of(current_error()), {});
    }
  }
}

Bytes Supplier::answer(const Ask& ask) {
  if (ask.kind == Ask::Kind::stored_block) return read_stored(ask.hash);
  const Ask whole{ask.kind, ask.path, ask.number, ask.field};
  if (ask.piece != Ask::manifest) {
    const std::shared_ptr<Packed> parcel = packed(whole);
    if (static_cast<std::size_t>(ask.piece) >= parcel->pieces.size()) refuse_ask();
    return parcel->pieces[ask.piece];
  }
  if (const auto known = manifests_.find(whole); known != manifests_.end()) return known->second;
  Bytes manifest = Bytes::from(encode(Manifest::of(packed(whole)->parcel)));
  // A loop may make a million offers, and a small one is all in its manifest.
  if (ask.kind != Ask::Kind::offer || !packed(whole)->pieces.empty()) manifests_[whole] = manifest;
  return manifest;
}

std::shared_ptr<Supplier::Packed> Supplier::packed(const Ask& whole) {
  if (whole.kind == Ask::Kind::offer) {
    const std::lock_guard lock(mutex_);
    const auto entry = offers_.find(whole.number);
    std::shared_ptr<Packed> offered = entry == offers_.end() ? nullptr : entry->second.lock();
    if (!offered) refuse_ask();
    return offered;
  }
  const auto held = std::find_if(recent_.begin(), recent_.end(),
                                 [&](const auto& entry) { return entry.first == whole; });
  if (held != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, held);
  } else {
    if (recent_.size() == most_recent_parcels) recent_.pop_back();
    const auto fresh = std::make_shared<Packed>(Packed{0, read(whole)});
    fresh->pieces = pieces_of(fresh->parcel);
    recent_.emplace_front(whole, fresh);
  }
  return recent_.front().second;
}

Parcel Supplier::read(const Ask& ask) const {
  const auto input = std::find_if(inputs_.inputs.begin(), inputs_.inputs.end(),
                                  [&](const Input& own) { return own.path == ask.path; });
  if (input == inputs_.inputs.end() || input->is_dataset == (ask.kind == Ask::Kind::file)) {
    refuse_ask();
  }
  if (ask.kind == Ask::Kind::file) {
    if (ask.number != 0 || ask.field != 0) refuse_ask();
    const auto held = inputs_.files.find(ask.path);
    const InputFile file = held != inputs_.files.end() ? held->second : InputFile::open(ask.path);
    return {{}, {{file.data, file.text()}}};
  }
  const std::shared_ptr<const Dataset> dataset = runtime_.open_dataset(ask.path);
  if (ask.kind == Ask::Kind::description) return pack({dataset->times(), dataset->fields()});
  if (ask.number >= dataset->times().size()) refuse_ask();
  if (ask.kind == Ask::Kind::geometry) {
    const std::shared_ptr<const Geometry> geometry = dataset->geometry(ask.number);
    return pack(ask.number > 0 && geometry == dataset->geometry(0) ? nullptr : geometry.get());
  }
  const auto* boundary = dynamic_cast<const Boundary*>(dataset.get());
  if (ask.kind == Ask::Kind::patches) {
    return {{}, {Bytes::from(boundary != nullptr ? encode_patches(*boundary, ask.number) : "")}};
  }
  if (ask.field >= dataset->fields().size()) refuse_ask();
  if (ask.kind == Ask::Kind::patch_values) {
    const FieldInfo& field = dataset->fields()[ask.field];
    if (field.location != FieldInfo::Location::cells || boundary == nullptr) refuse_ask();
    return {{}, {Bytes::from(encode_patch_values(*boundary, {field}, ask.number))}};
  }
  return pack(dataset->read(dataset->fields()[ask.field], ask.number));
}

Bytes Supplier::read_stored(const BlockHash& hash) {
  if (stored_.empty()) {
    for (const exnode::StoredSet& set : inputs_.stored) {
      for (const StoredBlock& block : set.blocks) stored_[block.hash] = {&set.access, &block};
    }
  }
  const auto found = stored_.find(hash);
  if (found == stored_.end()) refuse_ask();
  return runtime_.block_store().read(*found->second.first, {*found->second.second})->next().value();
}

}  // namespace codims::jobs
