#pragma once

#include <codims/warm.hpp>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace codims {

class QueryEngine;

// Keeps a query engine for each of the data sets that a Control's latest statements have claimed.
class WarmData final : public WarmPlace {
 public:
  explicit WarmData(std::function<std::unique_ptr<QueryEngine>()> make_engine);
  ~WarmData() override;

  // Claims are made within this call, and end with it.
  void serve(const std::function<void()>& statement);

  Runtime* claim(const std::string& path) override;
  Runtime* claimed(const std::string& path) override;

 private:
  struct Kept;
  void trim();

  std::function<std::unique_ptr<QueryEngine>()> make_engine_;
  std::mutex mutex_;
  std::list<Kept> kept_;  // the latest first
};

}  // namespace codims
