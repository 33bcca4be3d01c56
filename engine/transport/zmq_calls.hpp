#pragma once

#include <zmq.h>

#include "wrappers/late_library.hpp"

namespace codims {

struct ZmqCalls {
  decltype(&zmq_bind) bind = zmq_bind;
  decltype(&zmq_close) close = zmq_close;
  decltype(&zmq_connect) connect = zmq_connect;
  decltype(&zmq_ctx_new) ctx_new = zmq_ctx_new;
  decltype(&zmq_ctx_set) ctx_set = zmq_ctx_set;
  decltype(&zmq_ctx_term) ctx_term = zmq_ctx_term;
  decltype(&zmq_getsockopt) getsockopt = zmq_getsockopt;
  decltype(&zmq_msg_close) msg_close = zmq_msg_close;
  decltype(&zmq_msg_data) msg_data = zmq_msg_data;
  decltype(&zmq_msg_get) msg_get = zmq_msg_get;
  decltype(&zmq_msg_gets) msg_gets = zmq_msg_gets;
  decltype(&zmq_msg_init) msg_init = zmq_msg_init;
  decltype(&zmq_msg_init_size) msg_init_size = zmq_msg_init_size;
  decltype(&zmq_msg_more) msg_more = zmq_msg_more;
  decltype(&zmq_msg_recv) msg_recv = zmq_msg_recv;
  decltype(&zmq_msg_send) msg_send = zmq_msg_send;
  decltype(&zmq_msg_size) msg_size = zmq_msg_size;
  decltype(&zmq_poll) poll = zmq_poll;
  decltype(&zmq_setsockopt) setsockopt = zmq_setsockopt;
  decltype(&zmq_socket) socket = zmq_socket;
  decltype(&zmq_socket_monitor) socket_monitor = zmq_socket_monitor;
  decltype(&zmq_strerror) strerror = zmq_strerror;
};

inline const ZmqCalls& zmq() { return late_library<ZmqCalls>("zmq"); }

}  // namespace codims
