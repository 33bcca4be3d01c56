#include "engine/transport/mailbox.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <codims/error.hpp>
#include <cstring>

namespace codims {

Bell::Bell() : counter_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (counter_.number() < 0) {
    throw Error(ErrorKind::resource, std::string("cannot wait for events: ") + strerror(errno));
  }
}

void Bell::ring() const { eventfd_write(descriptor(), 1); }

void Bell::silence() const {
  eventfd_t rings = 0;
  eventfd_read(descriptor(), &rings);
}

void Bell::wait(std::chrono::milliseconds longest) const {
  pollfd item{descriptor(), POLLIN, 0};
  poll(&item, 1, static_cast<int>(longest.count()));
}

// The bell sounds exactly while there are letters.
void Mailbox::post(Letter letter) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  letters_.push_back(std::move(letter));
  if (letters_.size() == 1) bell_.ring();
}

void Mailbox::deliver() {
  std::unique_lock lock(mutex_);
  for (std::size_t count = letters_.size(); count > 0 && !letters_.empty(); --count) {
    Letter letter = std::move(letters_.front());
    letters_.pop_front();
    if (letters_.empty()) bell_.silence();
    lock.unlock();
    std::exchange(letter, {})();
    lock.lock();
  }
}

void Mailbox::deliver_until(const std::function<bool()>& done,
                            const std::function<void()>& check_cancelled) {
  for (;;) {
    if (check_cancelled) check_cancelled();
    deliver();
    if (done()) return;
    bell_.wait(std::chrono::milliseconds(100));
  }
}

void Mailbox::close() {
  std::deque<Letter> dropped;  // outlives the lock, since dropping a letter may post another
  const std::lock_guard lock(mutex_);
  closed_ = true;
  dropped.swap(letters_);
}

}  // namespace codims
