#include "engine/remote/task_call.hpp"

#include <codims/memory.hpp>
#include <utility>

namespace codims::jobs {
namespace {

class Gathering {
 public:
  explicit Gathering(std::uint64_t number) : result{number} {}

  void add(const Message& message) {
    const auto part = decode<PacketPart>(message.head);
    result.bytes += message.body.size();
    // Few tasks go uncut for so long, but a stranger's node may send without end.
    if (result.bytes > 2 * most_task_bytes) check_memory(message.body.size());
    if (!part.is_last || !begun_.empty()) begun_ += message.body.view;
    if (!part.is_last) return;
    Bytes packet = begun_.empty() ? message.body : Bytes::from(std::exchange(begun_, {}));
    if (part.is_state) {
      result.state = std::move(packet);
    } else {
      result.packets.push_back(std::move(packet));
    }
  }

  TaskResult result;
  std::optional<Error> garbled;

 private:
  std::string begun_;
};

}  // namespace

Caller::CallId start_task(Caller& caller, const NodeAddress& node, std::uint64_t job,
                          const Work& work, std::function<void(const Reply&, TaskResult)> done) {
  TaskOrder order = work.order;
  order.job = job;
  const auto gathering = std::make_shared<Gathering>(order.number);
  const auto on_part = [gathering](const Message& message, const Caller::Receipt&) {
    try {
      if (!gathering->garbled) gathering->add(message);
    } catch (const Error& error) {
      gathering->garbled = error;
    }
  };
  const auto on_reply = [gathering, done = std::move(done)](Reply reply) {
    try {
      if (!reply.error) gathering->result.report = decode<TaskReport>(reply.message.body.view);
    } catch (const Error& error) {
      gathering->garbled = error;
    }
    if (gathering->garbled) reply = Reply::failure(*gathering->garbled);
    done(reply, std::move(gathering->result));
  };
  return caller.start(node, RequestKind::job_task, {encode(order), work.rows}, on_reply, on_part);
}

}  // namespace codims::jobs
