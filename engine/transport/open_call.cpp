#include "engine/transport/open_call.hpp"

#include <utility>

namespace codims {

OpenCall::~OpenCall() {
  if (!answered_) answer(Reply::failure({ErrorKind::internal, "the request was never answered"}));
}

void OpenCall::answer(Reply reply) {
  std::vector<std::function<void()>> notices;  // which may hold this call
  const std::lock_guard lock(mutex_);
  if (std::exchange(answered_, true)) return;
  notices.swap(notices_);
  post_(reply_packet(request_.call, cancelled_ ? cancellation() : std::move(reply)));
  room_.notify_all();
}

bool OpenCall::send(Message part) {
  if (const std::optional<Error> error = oversize_error(part)) throw Error(*error);
  std::unique_lock lock(mutex_);
  room_.wait(lock, [this] { return cancelled_ || answered_ || unreceipted_ < part_credit; });
  if (cancelled_ || answered_) return false;
  unreceipted_ += part_cost(part);
  post_({PacketType::part, request_.call, 0, std::move(part)});
  return true;
}

bool OpenCall::cancelled() const {
  const std::lock_guard lock(mutex_);
  return cancelled_;
}

void OpenCall::on_cancel(std::function<void()> notice) {
  std::unique_lock lock(mutex_);
  if (cancelled_) {
    lock.unlock();
    notice();
  } else if (!answered_) {
    notices_.push_back(std::move(notice));
  }
}

void OpenCall::cancel() {
  std::vector<std::function<void()>> notices;
  {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    notices.swap(notices_);
  }
  room_.notify_all();
  for (const std::function<void()>& notice : notices) notice();
}

void OpenCall::take_receipt(std::size_t cost) {
  const std::lock_guard lock(mutex_);
  unreceipted_ -= std::min(cost, unreceipted_);
  room_.notify_all();
}

Reply OpenCall::cancellation() {
  return Reply::failure({ErrorKind::cancelled, "the request was cancelled"});
}

}  // namespace codims
