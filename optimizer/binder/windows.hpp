#pragma once

#include <span>
#include <vector>

#include "optimizer/binder/nodes.hpp"

namespace codims::binder {

class ExpressionBinder;

// Whether this is one of the functions, such as lag, that only OVER can call.
bool is_window_function(std::string_view name);

// The calls with OVER in one SELECT. Each becomes a column that the expression reads, and in the
// plan a sort and then the table program `over`; operators/functions/window.cpp has its options.
class Windows {
 public:
  Windows(const Environment& environment, std::span<const ast::Window> named)
      : environment_(environment), named_(named) {}

  // Returns what stands for the call. Equal calls share a column.
  Expr add(const ast::Expr& syntax, ExpressionBinder& binder);
  std::size_t calls_seen() const { return calls_seen_; }

  void partition_all_by(std::span<const Expr> keys);

  // All that the calls read.
  std::vector<Expr*> expressions();

  // Of the input's columns it keeps those that `outputs` read. The last call.
  Plan build(Plan input, std::span<const Output> outputs);

 private:
  struct WindowCall {
    std::vector<Expr> partition = {};
    std::vector<Expr> keys = {};
    std::vector<SortOrder> order = {};
    std::vector<Expr> arguments = {};
    Options options = {};
    PlanColumn result = {};
    SourceRange range = {};

    bool sorts_as(const WindowCall& other) const;
  };

  ast::Window resolve(const ast::Window& window, std::span<const ast::Window> named) const;
  Type bind_function(const ast::Expr& syntax, ExpressionBinder& binder, WindowCall& call) const;
  void bind_frame(const ast::Window& window, WindowCall& call) const;
  Plan compute_inputs(Plan input, std::span<const Output> outputs);

  const Environment& environment_;
  std::span<const ast::Window> named_;
  std::vector<WindowCall> calls_;
  std::size_t calls_seen_ = 0;
};

}  // namespace codims::binder
