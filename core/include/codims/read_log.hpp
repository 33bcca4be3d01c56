#pragma once

#include <compare>
#include <set>
#include <string>

namespace codims {

// The files that any thread of the process reads while the log exists.
class ReadLog {
 public:
  struct Entry {
    std::string path;
    int depth = 0;  // if positive, it is a folder, and its files were read to this many levels

    auto operator<=>(const Entry&) const = default;
  };

  ReadLog();
  ReadLog(const ReadLog&) = delete;
  ReadLog& operator=(const ReadLog&) = delete;
  ~ReadLog();

  // InputFile does this, so it is only for what is read in another way.
  static void note(const Entry& entry);

  std::set<Entry> entries() const;

 private:
  std::set<Entry> entries_;
};

}  // namespace codims
