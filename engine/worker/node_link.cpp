#include "engine/worker/node_link.hpp"

#include <unistd.h>

#include "engine/jobs/protocol.hpp"

namespace codims::jobs {

NodeLink::NodeLink(int descriptor) : channel_(descriptor) {
  std::thread([this] {
    while (std::optional<Frame> frame = channel_.receive()) take(std::move(*frame));
    _exit(0);
  }).detach();
}

void NodeLink::take(Frame frame) {
  const std::lock_guard lock(mutex_);
  const auto drop_tasks = [&](auto is_meant) {
    if (running_ && is_meant(*running_)) cancelled_ = true;
    std::erase_if(orders_, [&](const Frame& order) {
      return order.kind == Frame::Kind::task && is_meant(order.number);
    });
  };
  if (frame.kind == Frame::Kind::supply) {
    if (const auto entry = questions_.extract(frame.number)) {
      if (const Question question = entry.mapped().lock()) *question = std::move(frame.message);
    }
  } else if (frame.kind == Frame::Kind::cancel) {
    drop_tasks([&](std::uint64_t task) { return task == frame.number; });
  } else {
    if (frame.kind == Frame::Kind::end_job) drop_tasks([](std::uint64_t) { return true; });
    orders_.push_back(std::move(frame));
  }
  changed_.notify_all();
}

Frame NodeLink::next_order() {
  std::unique_lock lock(mutex_);
  running_.reset();
  cancelled_ = false;
  changed_.wait(lock, [&] { return !orders_.empty(); });
  Frame order = std::move(orders_.front());
  orders_.pop_front();
  if (order.kind == Frame::Kind::task) running_ = order.number;
  if (order.kind == Frame::Kind::end_job) questions_.clear();
  return order;
}

NodeLink::Question NodeLink::ask(Frame::Kind kind, Message message) {
  Question question = std::make_shared<std::optional<Message>>();
  std::unique_lock lock(mutex_);
  const std::uint64_t number = ++questions_asked_;
  questions_[number] = question;
  lock.unlock();
  send({kind, number, std::move(message)});
  return question;
}

Bytes NodeLink::await(const Question& question) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return question->has_value() || cancelled_ || !running_; });
  if (!question->has_value()) throw Error(ErrorKind::cancelled, "the task was cancelled");
  if (const Fault fault = decode<Supply>((*question)->head).fault) throw fault.error();
  return (*question)->body;
}

}  // namespace codims::jobs
