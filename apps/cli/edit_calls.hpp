#pragma once

#include <histedit.h>

#include "wrappers/late_library.hpp"

namespace codims::cli {

struct EditCalls {
  decltype(&el_init) init = el_init;
  decltype(&el_end) end = el_end;
  decltype(&el_get) get = el_get;
  decltype(&el_set) set = el_set;
  decltype(&el_wset) wset = el_wset;
  decltype(&el_source) source = el_source;
  decltype(&el_gets) gets = el_gets;
  decltype(&el_push) push = el_push;
  decltype(&el_line) line = el_line;
  decltype(&el_insertstr) insertstr = el_insertstr;
  decltype(&el_deletestr) deletestr = el_deletestr;
  decltype(&::history_init) history_init = ::history_init;
  decltype(&::history_end) history_end = ::history_end;
  decltype(&::history) history = ::history;
};

inline const EditCalls& edit() { return late_library<EditCalls>("edit"); }

}  // namespace codims::cli
