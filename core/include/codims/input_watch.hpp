#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

namespace codims {

// Input files are mapped, so one that another program cuts short would end the process with SIGBUS.
// While a watch exists, the lost part reads as zeros instead, and `stop` is set. The job must look
// at that flag, or call `check`, before it lets a result out.
class InputWatch {
 public:
  explicit InputWatch(std::atomic<bool>& stop);
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;
  ~InputWatch();

  // Throws an error that names the file, if one was cut or overwritten while it was mapped.
  void check() const;

  // Whatever the job makes of such a file, it fails with that error.
  void run(const std::function<void()>& job) const;

  // For files that an earlier job left mapped. They are watched as if they were opened now.
  static void adopt(const std::function<bool(const std::string& path)>& is_used);

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace codims
