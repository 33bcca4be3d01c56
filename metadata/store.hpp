#pragma once

#include <atomic>
#include <chrono>
#include <codims/error.hpp>
#include <codims/value.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct sqlite3;

namespace codims::metadata {

using Rows = std::vector<std::vector<Value>>;
using Patience = std::chrono::milliseconds;  // for another process's lock

class StoreError : public Error {
 public:
  enum class Cause : std::uint8_t { locked, damaged, other };

  StoreError(Cause cause, const std::string& message, std::string hint)
      : Error(ErrorKind::resource, message, std::move(hint)), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// One private SQLite file that processes share. It holds no lock between transactions. One thread
// at a time may use it.
class Store {
 public:
  struct Format {
    std::string file;
    std::int64_t application_id = 0;
    bool durable = true;  // whether a write is on the disk when it returns

    // Script i makes version i + 1 of version i. Scripts are only ever appended, and keep the
    // meaning of the columns that exist, because older programs go on reading them.
    std::vector<const char*> migrations = {};
  };

  // Touches no file. An empty `home` holds nothing and cannot be written.
  Store(std::string home, Format format, const std::atomic<bool>* cancelled = nullptr);

  // Each runs `body` as one transaction, or throws a StoreError and changes nothing. If the file
  // was never written, `read` does not call it.
  void read(Patience patience, const std::function<void()>& body);
  void write(Patience patience, const std::function<void()>& body);

  // One statement, from inside a body.
  Rows run(const char* sql, const std::vector<Value>& parameters = {});

  // Renames the file, so that the next write starts a new one.
  void set_aside();

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  bool connect();
  void create();
  bool has_moved() const;
  void transact(const char* begin, const std::function<void()>& body);
  std::size_t version();
  void run_script(const std::string& sql);
  void check(int status) const;
  static int keep_waiting(void* store, int attempts);

  [[noreturn]] void fail(StoreError::Cause cause, std::string_view reason) const;
  [[noreturn]] void refuse_newer(std::size_t version) const;

  std::string home_;
  std::string path_;
  Format format_;
  const std::atomic<bool>* cancelled_;
  std::chrono::steady_clock::time_point deadline_;
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace codims::metadata
